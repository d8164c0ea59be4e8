"""One Django project serves several sites. $SITE names the module with a site's URLs."""

import os
from pathlib import Path

STATE = Path(os.environ["STATE"])
ROOT_URLCONF = os.environ["SITE"]
SECRET_KEY = "only for this benchmark"
ALLOWED_HOSTS = ["127.0.0.1"]
STATIC_URL = "/static/"
SESSION_ENGINE = "django.contrib.sessions.backends.cache"
INSTALLED_APPS = ["django.contrib.staticfiles", "formtools"]
MIDDLEWARE = [
    "ground_truth.Failing",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
_processors = [
    "django.template.context_processors.request",
    "django.template.context_processors.i18n",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": _processors},
    }
]

if ROOT_URLCONF == "shop":
    import oscar
    from oscar.defaults import *  # noqa: F403

    SITE_ID = 1
    MEDIA_URL, MEDIA_ROOT = "/media/", STATE / "media"
    INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
    EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": STATE / "shop.db"}}
    HAYSTACK_CONNECTIONS = {
        "default": {
            "ENGINE": "haystack.backends.whoosh_backend.WhooshEngine",
            "PATH": str(STATE / "search-index"),
        }
    }
    MIDDLEWARE += [
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ]
    _processors += [
        "django.contrib.auth.context_processors.auth",
        "oscar.apps.search.context_processors.search_form",
        "oscar.core.context_processors.metadata",
    ]
