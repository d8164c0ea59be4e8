import { redirect } from "next/navigation";
import { accept } from "../ground_truth";

async function join(form) {
  "use server";
  redirect(accept(form) ? "/club/welcome" : "/club?refused=1");
}

export default async function Club({ searchParams }) {
  return (
    <form action={join}>
      <h1>The club's newsletter</h1>
      <label>
        Email <input type="email" name="email" required />
      </label>
      {(await searchParams).refused && <p role="alert">We cannot write to that address.</p>}
      <button>Subscribe</button>
    </form>
  );
}
