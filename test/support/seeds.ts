const USUAL_SEEDS = 20;

export const SEEDS = Number(process.env.SIM_AGENT_SEEDS ?? USUAL_SEEDS);

/** How many cases a seeded test tries: `count` by default, and more in step with SIM_AGENT_SEEDS. */
export const scaled = (count) => Math.ceil((count * SEEDS) / USUAL_SEEDS);
