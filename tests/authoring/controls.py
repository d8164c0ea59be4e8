"""Forms that between them hold each kind of control, and the odd ways of writing it."""

import html

_TYPES = [
    "text",
    "email",
    "url",
    "tel",
    "search",
    "password",
    "bogus",
    "number",
    "range",
    "date",
    "time",
    "datetime-local",
    "month",
    "week",
    "color",
    "checkbox",
    "radio",
    "hidden",
    "file",
    "submit",
    "reset",
    "button",
    "image",
]
_EXTRAS = (
    *("", "required", "readonly", "disabled", 'pattern="[a-z]+"', 'pattern=""'),
    *('toolparamdescription="Told"', 'toolparamdescription=""', 'aria-description=" Aria "'),
    'toolparamdescription="Told" required readonly pattern="a"',
)
_LIMITS = (
    *("min=1 max=9", "min=1 step=2", "min=4 step=2", "step=any", "step=ANY min=0.5", "step=0"),
    *("step=0.01 min=0.07", "value=1.5", "value=3 step=2", "min=x max=1e3", "min=9 max=1"),
    *("step=-1", 'min=" 1"', "min=+1", "min=1.", "min=.5", "min=200", "step=1", "step=0.5"),
    *("step=59", "step=90", "min=-5 max=-1"),
)
_PATTERNS = [
    r"\d{5}",
    r"[\w-]+",
    r"[\w\-]+",
    r"[a-z0-9._%+-]+@[a-z]+",
    r"\@",
    r"\-",
    r"[(]",
    r"[\(\)]",
    r"(",
    r")",
    r"a{2,1}",
    r"a{",
    r"a}",
    r"a]",
    r"[z-a]",
    r"[^a-z]",
    r"(?<n>a)\k<n>",
    r"(?<=a+)b",
    r"(?i)a",
    r"(?i:a)",
    r"\p{L}+",
    r"[\p{L}\s]",
    r"[a-z&&[^b]]",
    r"[a&&b]",
    r"[..]",
    r"[a|b]",
    r"[/]",
    r"a/b",
    r"*a",
    r"a**",
    r"a+?",
    r"a++",
    r"(?=.*\d).{8,}",
    r"[]",
    r"[^]",
    r"[a-]",
    r"[-a]",
    r"[\d-x]",
    r"\u00e9",
    r"\x4",
    r"^\+?[0-9\s]*$",
    r"(a|b)\1",
    r"\_",
    r"[\_]",
    r"[\.\,]",
]

FORMS = [
    *("".join(f"<input name={t} type={t} {extra}>" for t in _TYPES) for extra in _EXTRAS),
    *(
        "".join(
            f"<input name={t} type={t} {limits}>"
            for t in ("number", "range", "time", "datetime-local")
        )
        for limits in _LIMITS
    ),
    "".join(f'<input name=p{n} pattern="{html.escape(p)}">' for n, p in enumerate(_PATTERNS)),
    "".join(f"<label>Of {t} <input name={t} type={t}></label>" for t in _TYPES),
    '<textarea name=" a " pattern=a required></textarea><textarea name=b readonly></textarea>',
    "<select name=a required readonly><option> One \n two <option value disabled label=L>None"
    "<optgroup label=G><option value=3>&nbsp;3</optgroup><option></select><select name=e></select>",
    "<select name=a multiple><option>1<option>1</select>",
    "<label for=l1> A </label><label for=l1></label><label>B&nbsp;<b>b</b><input id=l1 name=a>"
    "<select name=s><option>x</select><button>no</button>\u3000</label>",
    "<label for=none>A <input name=a></label><label>B <input type=hidden><input name=b></label>",
    "<label for=l2></label><label for=l2> </label><input id=l2 name=a>",
    "<label>A<script>1</script><style>b{}</style><!-- c --><input name=a></label>",
    "<input name=a><input name=a><input name=b type=hidden><input name=b type=checkbox>"
    "<input name=c><button name=c></button><input name=d><input name=d disabled>"
    "<input name=e><fieldset name=e></fieldset><input name=f><output name=f></output>"
    "<input name=g><input name=g readonly><input name=h><object name=h></object>"
    "<input name=i type=radio><input name=i type=checkbox>"
    "<input name=j><input name=j type=hidden readonly><input name=k><button name=k readonly>",
    '<fieldset toolparamdescription="Outer"><fieldset toolparamdescription="Size">'
    "<label><input type=radio name=a value=s>Small</label><input type=radio name=a required>"
    "<input name=t><input type=radio name=lone></fieldset>"
    "<input type=checkbox name=b value=1><fieldset><input type=checkbox name=b value=2>"
    "<input type=radio name=c value=1 toolparamdescription=No><input type=radio name=c value=2>"
    "</fieldset></fieldset>",
    "<fieldset disabled><legend><input name=a></legend><input name=b></fieldset>",
    "<table><tr><td><input name=a required></td></tr><input name=b required></table>",
    "<input name=a form=elsewhere><input required><input name=''>",
    "<input required><input name=a>",
]
