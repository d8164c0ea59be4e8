// Ending a call before anything is sent.

import type { Faults } from "../form/check";
import { MESSAGES } from "../messages";

export class Refused {
  constructor(readonly reason: string | Faults) {}
}

export function refuseAny(faults: Faults): void {
  if (faults.size) throw new Refused(faults);
}

export function stopIfCancelled(signal: AbortSignal): void {
  if (signal.aborted) throw new Refused(MESSAGES.cancelled);
}
