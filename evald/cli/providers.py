"""`evald providers`."""

from urllib.parse import urlsplit

import click

from evald.study.profiles import Profile, first_set, load_profile, profile_names
from evald.text import printable


@click.command("providers")
def command() -> None:
    """List the providers, and say which have a key.

    A model is named PROVIDER/MODEL. Nothing is sent, and no key is shown.
    """
    rows = [("provider", "key", "address", "description")]
    for name in profile_names():
        profile = load_profile(name)
        rows.append((name, _key(profile), _address(profile), profile.description))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _key(profile: Profile) -> str:
    if variable := first_set(profile.key_variables):
        return f"set: {variable}"
    if not profile.key_variables:
        return "not needed"
    return f"{'optional' if profile.self_hosted else 'missing'}: {profile.key_variables[0]}"


def _address(profile: Profile) -> str:
    """The host alone: the rest of an address can hold a secret."""
    address = profile.address()
    if address is None:
        return f"missing: {profile.address_variables[0]}" if profile.address_variables else "-"
    try:
        return printable(urlsplit(address).netloc.rpartition("@")[2])
    except ValueError:
        return f"invalid: {first_set(profile.address_variables)}"
