import type { Json } from '../base/json.js';

/** A mark that an output is second-rate, and who left it. */
export type Taint = { agent: string; reason: string };

/** An output on its way through a plan. */
export interface Packet {
  /** The same for every copy of one output. */
  id: number;
  author: string;
  output: Json;
  outputHash: string;
  /** The model's reply that the output comes from, or a list of them. */
  source?: Json;
  taints: Taint[];
}

export function mergeTaints(taints: Taint[], more: Taint[]): Taint[] {
  let merged = taints;
  for (const taint of more) {
    if (!merged.some(({ agent, reason }) => agent === taint.agent && reason === taint.reason))
      merged = [...merged, taint];
  }
  return merged;
}

export function taintsOf(packets: readonly Pick<Packet, 'taints'>[]): Taint[] {
  return packets.reduce((taints: Taint[], packet) => mergeTaints(taints, packet.taints), []);
}

export function tainted(packet: Packet, taints: Taint[]): Packet {
  return taints.length === 0 ? packet : { ...packet, taints: mergeTaints(packet.taints, taints) };
}

export function taintText(taints: Taint[]): string {
  return taints.map(({ agent, reason }) => `${reason} (${agent})`).join(', ');
}
