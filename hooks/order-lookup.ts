import type { ToolHook } from 'sim-agent';

export type Orders = Record<string, { item: string; refunded: boolean }>;

const lookup: ToolHook<{ order: string }, Orders> = ({ arguments: { order }, state }) =>
  Object.hasOwn(state, order)
    ? { output: state[order] ?? null }
    : { output: `There is no order ${order}.`, success: false };

export default lookup;
