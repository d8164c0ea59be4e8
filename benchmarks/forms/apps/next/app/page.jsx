export default function Home() {
  return <h1>The bicycle workshop</h1>;
}
