from pathlib import Path

from support import ENVIRONMENT, run, write


def test_a_page_is_the_same_whatever_the_user_set_up_for_matplotlib(model):
    arguments = "explain", "-m", model, "--text", "free prize", "--html"
    run(*arguments, "plain.html")
    write(Path("elsewhere/matplotlibrc"), b"# not UTF-8: \xe9\n")
    environment = ENVIRONMENT | {"MPLBACKEND": "absent", "MATPLOTLIBRC": "elsewhere"}
    assert not run(*arguments, "variables.html", env=environment).stderr
    write(Path("matplotlibrc"), "text.usetex: True\nxtick.color: red\nno.such.key: 1\n")
    assert not run(*arguments, "folder.html").stderr
    assert len({page.read_bytes() for page in Path().glob("*.html")}) == 1
