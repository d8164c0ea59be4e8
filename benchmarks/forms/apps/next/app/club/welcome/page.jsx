export default function Welcome() {
  return <p>Welcome to the club.</p>;
}
