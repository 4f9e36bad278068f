// Not built yet.
import type { Link } from "./link.ts";

export function registerDashboard(_link: Link): void {}
