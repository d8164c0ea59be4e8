"use server";
import { accept } from "../ground_truth";

export async function ask(_, form) {
  return accept(form) ? "accepted" : "refused";
}
