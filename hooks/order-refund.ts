import type { ToolHook } from 'sim-agent';
import type { Orders } from './order-lookup.js';

const refund: ToolHook<{ order: string }, Orders> = ({ arguments: { order }, state }) => {
  const found = Object.hasOwn(state, order) ? state[order] : undefined;
  if (!found || found.refunded) return { output: `The order ${order} cannot be refunded.`, success: false };
  return { output: `The ${found.item} is refunded.`, state: { ...state, [order]: { ...found, refunded: true } } };
};

export default refund;
