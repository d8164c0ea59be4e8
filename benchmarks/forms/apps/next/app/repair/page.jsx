"use client";
import { useActionState } from "react";
import { ask } from "./action";

export default function Repair() {
  const [state, action] = useActionState(ask, null);
  return (
    <form action={action}>
      <h1>Ask about a repair</h1>
      <label>
        Email <input type="email" name="email" required />
      </label>
      <label>
        Message <textarea name="message" required />
      </label>
      <button>Send</button>
      {state === "refused" && <p className="text-red-600">We cannot write to that address.</p>}
      {state === "accepted" && <p className="text-green-600">Your question has reached us.</p>}
    </form>
  );
}
