// What the plots have in common.

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

export function axis(options) {
  return {
    stroke: () => colour("--soft"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: () => colour("--line"), width: 1 },
    ticks: { show: false },
    ...options,
  };
}
