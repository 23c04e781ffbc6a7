// The assistant always gets the first message, since the state exists only once it has run.
export default ({ draft, activation }) => ({ status: activation > 1 && /\bDONE\b/.test(draft) ? 'stop' : 'ok' });
