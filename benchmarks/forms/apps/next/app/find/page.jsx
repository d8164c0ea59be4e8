import { failIfTold } from "../ground_truth";

const PARTS = ["Brake cable", "Brake pads", "Inner tube"];

export default async function Find({ searchParams }) {
  const words = (await searchParams).q?.toLowerCase();
  failIfTold();
  const hits = PARTS.filter((part) => part.toLowerCase().includes(words));
  return (
    <ol>
      {hits.map((part) => (
        <li key={part}>
          <a href={`/#${part}`}>{part}</a>
        </li>
      ))}
    </ol>
  );
}
