"""Oscar's storefront, as it comes."""

from bicycles import PARTS
from django.apps import apps
from django.db.models import Model
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.forms import model_to_dict
from django.urls import include, path
from ground_truth import record
from oscar.apps.basket.signals import basket_addition
from oscar.test.factories import create_product


def stock() -> None:
    """The last part is sold out."""
    for part, count in zip(PARTS, [9, 9, 9, 0], strict=True):
        create_product(title=part, price=7, num_in_stock=count)


@receiver(basket_addition)
def _record_addition(product: Model, **_: object) -> None:
    record({"product": product.title})


@receiver(post_save, sender="reviews.ProductReview")
@receiver(post_save, sender="customer.ProductAlert")
def _record_row(instance: Model, created: bool, **_: object) -> None:
    if created:
        record(model_to_dict(instance))


urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
]
