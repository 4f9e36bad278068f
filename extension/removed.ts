// Not built yet.
import type { Link } from "./link.ts";

export function registerRemoved(_link: Link): void {}
