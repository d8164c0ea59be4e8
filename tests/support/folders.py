"""Files for a folder of sites."""

from tests.support.servers import replace_file


def site_text(*hosts, description="d", origin="http://127.0.0.1:9", top="", more=""):
    rule = f"[[forms]]\nname = 't'\ndescription = '{description}'\nselector = 'form'\n"
    return f"{top}\nhosts = {list(hosts)}\n[origin]\nbase_url = '{origin}'\n{rule}{more}"


def save(folder, **texts):
    """Each NAME.toml. None removes it."""
    for name, text in texts.items():
        file = folder / f"{name}.toml"
        file.unlink() if text is None else replace_file(file, text)
