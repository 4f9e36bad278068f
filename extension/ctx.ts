// Not built yet.
import type { Link } from "./link.ts";

export function registerCtx(_link: Link): void {}
