// What a field is, whatever the page has built it from.

import type { Control } from "./form";

export type Kind =
  | "text"
  | "texts" // Several text fields of one name.
  | "number"
  | "boolean"
  | "choice" // Radios or a <select>.
  | "choices" // Checkboxes or a <select multiple>.
  | "editor"
  | "list"; // A list that a script draws, with no <select> behind it.

/**
 * Why a field is, or is not, the agent's. A field that the rule forces on the agent keeps the
 * reason that spoke against it.
 */
export type Reason =
  | "seen" // A person sees it, and nothing speaks against it.
  | "listed" // The rule's params name it.
  | "secret"
  | "captcha"
  | "consent"
  | "trap" // Drawn where no person looks, or labelled as one to leave empty.
  | "hidden"
  | "disabled"
  | "readonly"
  | "file"
  | "unfillable" // A widget that we cannot work.
  | "unlisted"; // The rule's mode offers only its params.

export interface Field {
  /** The parameter's name. */
  name: string;
  /** Its name or id in the markup, which a call may use too. */
  ownName: string;
  kind: Kind;
  /** A widget with no control behind it stands here itself. */
  controls: [Control, ...Control[]];
  /** What a person uses in place of the control. */
  widget?: HTMLElement;
  /** What a person presses to bring it into sight. */
  unfolder?: HTMLElement;
  /** It takes a date. With a format such as "D/M/Y", the date can be typed. */
  date?: { format?: string };
  param?: Param;
  label: string;
  isRequired: boolean;
  isSeen: boolean;
  /** A trap, or a field that is not due yet, has no owner. */
  owner?: "agent" | "person";
  reason: Reason;
}

export type Value = string | number | boolean | string[];

/** The reason for each parameter that is refused. */
export type Faults = Map<string, string>;
