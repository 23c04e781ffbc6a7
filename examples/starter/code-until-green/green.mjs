// Code that never passed its tests is let through with a taint from their critic.
export default ({ result }) => !result.taints.some(({ agent }) => agent === 'Tests');
