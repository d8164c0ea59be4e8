# Varnish sits between the server that ends TLS and two replicas of the proxy, on 8080 and 8081.
# The site itself listens on 8000.
vcl 4.1;

import directors;

probe ready {
    .url = "/_webmcp/ready";
    .interval = 0.5s;  # Below server.drain_delay, so that a restart loses no request.
    .window = 1;
    .threshold = 1;
    .initial = 1;
}

backend first  { .host = "127.0.0.1:8080"; .probe = ready; .first_byte_timeout = 75s; }
backend second { .host = "127.0.0.1:8081"; .probe = ready; .first_byte_timeout = 75s; }
backend origin { .host = "127.0.0.1:8000"; }

sub vcl_init {
    new replicas = directors.round_robin();
    replicas.add_backend(first);
    replicas.add_backend(second);
    new site = directors.fallback();
    site.add_backend(replicas.backend());
    site.add_backend(origin);  # With no proxy up, the site is served unstamped.
}

sub vcl_recv {
    set req.backend_hint = site.backend();

    # Varnish passes on whatever a visitor claims, and keeps the answer for everybody.
    # Add any other X-Forwarded-* that your site reads.
    set req.http.X-Forwarded-Proto = "https";
    unset req.http.X-Forwarded-Host;
    unset req.http.X-Forwarded-Port;
    unset req.http.X-Forwarded-Prefix;
    unset req.http.X-Forwarded-Scheme;
    unset req.http.X-Forwarded-Server;
    unset req.http.X-Forwarded-Ssl;
    unset req.http.X-Real-IP;
    unset req.http.Forwarded;

    if (req.http.Upgrade ~ "(?i)websocket") {
        return (pipe);
    }
}

sub vcl_pipe {
    if (req.http.Upgrade) {
        set bereq.http.Upgrade = req.http.Upgrade;
        set bereq.http.Connection = req.http.Connection;
    }
}

sub vcl_backend_response {
    if (beresp.backend == origin) {
        return (pass(1s));  # An unstamped page must not outlast the outage.
    }
    set beresp.keep = 1h;  # An expired page is revalidated, not fetched again.
}
