const USUAL_SEEDS = 60;

export const SEEDS = Number(process.env.SIM_AGENT_SEEDS ?? USUAL_SEEDS);

/** How many cases a seeded test tries: few in `npm test`, and more in step with SIM_AGENT_SEEDS. */
export const scaled = (count) => Math.ceil((count * SEEDS) / USUAL_SEEDS);
