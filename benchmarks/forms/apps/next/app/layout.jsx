import Form from "next/form";
import Link from "next/link";

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header>
          <Link href="/repair">Repairs</Link> <Link href="/club">Newsletter</Link>
          <Form action="/find">
            <input type="search" name="q" aria-label="Search" />
            <button>Search</button>
          </Form>
        </header>
        <main>{children}</main>
      </body>
    </html>
  );
}
