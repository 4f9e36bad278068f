// Not built yet.
import type { Link } from "./link.ts";

export function registerCurator(_link: Link): void {}
