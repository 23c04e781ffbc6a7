// Where a plot's names go, so that none covers a point or another name.

export type Spot = { x: number; y: number };
export type Box = { left: number; top: number; right: number; bottom: number };

const HALF_HEIGHT = 7;
const TURNS = 16;
/** The first turns go right, then left, then up and down. */
const ANGLES = Array.from({ length: TURNS }, (_, turn) => (2 * Math.PI * turn) / TURNS).sort(
  (left, right) => Math.abs(Math.sin(left)) - Math.abs(Math.sin(right)) || Math.cos(right) - Math.cos(left),
);

export function boxAround({ x, y }: Spot, halfWidth: number, halfHeight = halfWidth): Box {
  return { left: x - halfWidth, top: y - halfHeight, right: x + halfWidth, bottom: y + halfHeight };
}

export class LabelRoom {
  /** `taken` is never covered, and `lines` only if there is no other room. */
  constructor(
    private readonly area: Box,
    private readonly taken: Box[],
    private readonly lines: Box[],
  ) {}

  /** Looks in widening circles, up to `reach` from the point, and takes the room that it finds. */
  place(point: Spot, width: number, reach: number): Box | undefined {
    const box = this.search(point, width, Math.min(reach, 40), this.lines) ?? this.search(point, width, reach, []);
    if (box) this.taken.push(box);
    return box;
  }

  private search(point: Spot, width: number, reach: number, avoided: Box[]): Box | undefined {
    const { area } = this;
    for (let radius = 12; radius <= reach; radius += 9) {
      for (const angle of ANGLES) {
        const [across, down] = [Math.cos(angle), Math.sin(angle)];
        const centre = {
          x: point.x + radius * across + (width / 2) * Math.sign(Math.round(3 * across)),
          y: point.y + (radius + HALF_HEIGHT) * down,
        };
        const box = boxAround(centre, width / 2, HALF_HEIGHT);
        const isInside =
          box.left >= area.left && box.right <= area.right && box.top >= area.top && box.bottom <= area.bottom;
        if (
          isInside &&
          !this.taken.some((other) => overlaps(box, other)) &&
          !avoided.some((other) => overlaps(box, other))
        )
          return box;
      }
    }
    return undefined;
  }
}

function overlaps(one: Box, other: Box): boolean {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}
