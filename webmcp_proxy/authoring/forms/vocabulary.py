"""What forms say, in the common languages of the web.

Each entry is a regular expression over text as `plain` leaves it: in lower case, without
accents, and with `camelCase` and punctuation turned into single spaces. Its brackets go two
deep at most.
"""

import re
from collections import defaultdict

from webmcp_proxy.words import any_of, unaccented

_CHOICE = re.compile(r"(?:[^|()]|\((?:[^()]|\([^()]*\))*\))+")
_OPENING = re.compile(r"(\\b|)(\w)(?![?*+{])")


def _any(*lines: str) -> re.Pattern[str]:
    """`re` tries every choice at every character, so they are grouped by their first letter."""
    groups = defaultdict(list)
    for choice in _CHOICE.findall(unaccented("|".join(lines))):
        opening = _OPENING.match(choice)
        boundary, letter = opening.groups() if opening else ("", "")
        rest = choice[len(boundary + letter) :]
        groups[letter].append(rf"(?<!\w.){rest}" if boundary else rest)
    return re.compile("|".join(f"{letter}(?:{'|'.join(each)})" for letter, each in groups.items()))


SEARCH = _any(
    r"(?<!re)search|\bsrch|\bfind\b|\bquery|keyword|look ?up|such(e|en|begriff|wort|feld)",
    r"\bfinden|recherch|chercher|trouver|busca|busque|pesquis|procur|\bcerca|ricerca|zoek|\bsøk",
    r"\bsøg|\bsök|szukaj|hled|vyhľad|keres|\bcaut|\barama|\bara\b|\bhaku|\bhae\b|\bcari\b",
    r"tìm kiếm|pretra|poisk|поиск|найти|искать|пошук|знайти|търс|αναζήτ|検索|搜索|搜尋|搜寻|查询",
    r"查找|검색|بحث|جستجو|חיפוש|חפש",
    r"ieško|paiešk|meklē|\botsi|\biskanje|\btraži|ค้นหา|खोज|cuardach",
)
FILTER = _any(r"filter|filtr|refine|\bsort|per page|finder|фильтр|подобрать|подбор|筛选|絞り込")
LOGIN = _any(
    r"\blog ?(in|on)|login|\bsign ?(in|on)\b|signin|\bauth(?!or\b)|\bsessions?\b|anmelden",
    r"einloggen|connexion|connecter|identifi(ez|er|cation)|iniciar ses|ingres|entrar",
    r"acce(der|so|di|sso)\b|inloggen|logga in|logg inn|log ind|zaloguj|logowanie|přihl|belép",
    r"bejelentk|giriş|kirjaudu|masuk|đăng nhập|войти|вход|авториз|увійти|вхід|σύνδεση|ログイン",
    r"登录|登入|로그인|دخول|ورود|התחבר",
    r"prijav|prisijung|autentific|เข้าสู่ระบบ|openid",
)
REGISTRATION = _any(
    r"regist|\bsign ?up|signup|\bjoin|creat\w* (\w+ ){0,3}(account|profile|user)|\breg\b|enrol",
    r"new (account|user|member|customer)|(account|user|customer) create|free trial|get started",
    r"konto (erstellen|anlegen)|inscri|créer (\w+ )?compte|cre\w+ (\w+ )?cuenta|cadastr",
    r"criar conta|rejestr|załóż|regisztr|kayıt|üye ol|rekister|daftar|đăng ký|регистр|реєстр",
    r"εγγραφή|会員登録|新規登録|注册|註冊|회원가입|ثبت نام|הרשמה",
)
RECOVERY = _any(
    r"forg[eo]t|\blost|recover|retriev|remind|restor|resend|\breset",
    r"(pass|pw)\w* ?(reset|request|new)|(send|new|request|get|email) ?(\w+ ){0,2}(pass|pw)",
    r"vergessen|zurücksetzen|neues passwort|oubli|perdu|réinitialis|olvid|recuper|restablec",
    r"esquec|dimentic|vergeten|glömt|glemt|przypomn|odzysk|zapom|elfelejt|unuttum|lupa|quên|unoh",
    r"uitat|забыл|забрав|забул|восстанов|напомн|сброс|відновл|忘れ|再設定|再発行|忘记|忘記|找回",
    r"重置密|비밀번호 찾기|نسيت",
    r"primin|pamirš|zaborav|pozabil|obnov|ξεχά|فراموش|שכח|ลืม|nulstil|återställ|anfordern",
)
NEWSLETTER = _any(
    r"news ?letter|(?<!un)subscri|mailing|mail ?list|list manage|mailchimp|feedburner",
    r"aweber|constant ?contact|createsend|klaviyo|convertkit|mailerlite|mailpoet|\bopt ?in\b",
    r"\bnl\b|\be ?news|email (sign ?up|alert|update|list)|(our|the) list|stay (up|in|con)",
    r"\bupdates\b|abonn|infolettre|lettre d info|suscri|bolet[ií]|assin[ae]|iscriv|nieuwsbrief",
    r"nyhets?brev|nyhedsbrev|prenumer|zapisz się|odběr|odebírat|hírlev|feliratk|bülten|abone",
    r"uutiskirje|langganan|подпис|рассылк|підпис|メルマガ|メールマガジン|購読|订阅|訂閱|구독",
    r"뉴스레터|اشتر|ניוזלטר",
)
COMMENT = _any(
    r"comment(s|form|aire|o|i)?\b|\breply|\breview|komment|comentar|komentar|reactie|hozzász",
    r"yorum|коммент|комент|отзыв|σχόλι|コメント|评论|評論|댓글|تعليق|תגובה",
)
NOTE = _any(
    r"\bnotes?\b|comment|\breply|\bremark|komment|notiz|bemerkung|antwort|remarque|coment",
    r"\bnotas?\b|opmerking|коммент|примечан|コメント|评论|备注",
)
AUTHOR = _any(r"\bauthor\b|\byour (name|e ?mail)|\bguest")
THANKS = any_of("thanks")
CONTACT = _any(
    r"contact|feedback|[ei]nquir|message|\bsubject|question|support|in touch|call ?back",
    r"\bquote|kontakt|nachricht|anfrage|betreff|mensa[jg]e|asunto|assunto|contat|messaggio",
    r"bericht|meddelande|melding|besked|wiadomo|zpráv|üzenet|kapcsolat|iletişim|mesaj|viesti",
    r"pesan\b|liên hệ|контакт|сообщени|обратн|вопрос|звон|повідомл|μήνυμα|επικοινων|問い?合|联系",
    r"聯絡|留言|문의|رسالة|צור קשר",
)
ORDER = _any(
    r"cart(?![a-z])|basket|\bbag\b|\bbuy|check ?out|purchas|\border(?! ?by)|quantit|\bqty|paypal",
    r"\bpay(ment)?\b|donat|warenkorb|kaufen|bestell|\bmenge|panier|acheter|commander|carrit",
    r"cesta|compra|carrinho|carrello|acquist|winkelwagen|varukorg|koupit|\bkurv|\bköp|koszyk|košík",
    r"kosár|sepet|ostoskori|keranjang|giỏ hàng|корзин|купить|заказ|кошик|καλάθι|カート|購入",
    r"购物车|购买|購買|장바구니|구매",
)
OTHER = _any(
    r"\bpoll|\bvot(e|ing)|survey|\bquiz|\brat(e|ing)\b|language|locale|currenc|conver(t|sor)",
    r"calculat|upload|log ?out|sign ?out|unsubscri|coupon|translat|settings|preferences|\bjump",
    r"\bshare|(a|to) friend|\bswitch|compare|wish ?list|\btrack|umfrage|abstimm|sprache|sondage",
    r"\btags?\b|ankiet|anket|sondag|enquete|kysely|szavaz|\bwhois|\breport\b|shorten|download",
    r"langue|encuesta|idioma|конверт|калькул|опрос|голос|язык|投票",
)

EMAIL = _any(r"mail|courriel|correo|почт|пошт|e post|メール|邮箱|郵箱|이메일|بريد")
USER = _any(r"user|login|nick|account|benutzer|usuario|identifiant|pseudo|логин|пользовател|用户")
ACCOUNT = _any(
    r"account|\buser|member|profile|customer|konto|compte|cuenta|\bconta\b|usuario|аккаунт|会員"
)
RETURNING = _any(
    r"remember|forg[eo]t|\blost|(stay|keep me) (logged|signed)|auto ?login|vergessen|merken",
    r"angemeldet|oubli|souvenir|olvid|recorda|esquec|lembr|dimentic|vergeten|запомн|забыл|忘",
)
POSTAL = _any(
    r"street|(?<!mail )address|\bcity|\bzip|post(al)? ?code|\bstate\b|\bplz\b|straße|ville"
)
RECIPIENT = _any(r"recipient|friend|target|\bto e? ?mail|empfänger|freund|destinata|\bami\b|друг")
PRODUCT = _any(r"\b(products?|prod|item|variant|article|goods) ?(id|code|number)|\bsku\b|\bpid\b")
QUANTITY = _any(r"quantit|\bqty|\bmenge|anzahl|cantidad|aantal|количеств|数量")
CRITERIA = _any(
    r"categor|kategor|\bzip|post ?code|location|\bcity|region|radius|distance|price|preis|\bprix",
    r"precio|\b(min|max)\b|\bmake\b|\bmodel|brand|\bmar[kcq]|bedroom|depart|arriv|destination",
    r"check ?(in|out)|adults|\byear\b|genre|\bfrom\b",
)
PERSONAL = _any(
    r"(first|last|sur|full|\b[fl]) ?name|birth|\bdob\b|gender|\bsex\b|phone|\btel\b|company",
    r"vorname|nachname|prénom|apellido|telefon|фамилия|телефон",
)
PASSWORD = re.compile(any_of("password").pattern + r"|\bpass$")
CARD = re.compile(any_of("card").pattern + r"|\biban\b")
CONSENT = any_of("consent", "declaration")
CAPTCHA = any_of("captcha")
HONEYPOT = any_of("honeypot")
# Names of honeypots. In a label they are honey, horsepower, or an Indonesian mobile number.
TRAP = _any(r"\bhoney\b|(?<!\bno )(?<!nomor )\bhpt?\b")
DESTROYS = _any(
    r"\b(delete|remove|clear|cancel|empty|discard|unsubscribe|(log|sign) ?out)\b",
    r"\breset\b(?! (\w+ )?(pass|link|e?mail|instr))",
    r"lösch|entfern|leeren|abbrechen|supprim|effac|annul|elimin|borrar|vaciar|cancel[al]",
    r"exclu[ií]|verwijder|\busuń|удал|очист|отмен|削除|クリア|删除|清空|삭제",
)
SIDE_BUTTON = any_of("side_button")
NEXT = _any(
    r"^(go to )?(next|continue|proceed|weiter|nächste|suivant|continuer|siguiente|continuar)",
    r"^(avanti|próximo|volgende|nästa|neste|næste|dalej|další|далее|далі|次へ|下一步|다음)",
)
# On a button or a heading, these rule out a search.
WRITES = _any(
    r"\b(save|insert|create|add|update|replace|execute|run|post|book|reserve|order|buy)\b",
    r"\b(alert|notify|subscribe|request|register|import|move|merge|rename)\b|speichern|ersetzen",
    r"enregistrer|guardar|salva|opslaan|сохран|保存|ment[eé]s",
)
SENDS = _any(r"\bsend|senden|envoyer|enviar|\binvia|verstu|wyślij|отправ|送信")
EDITS = _any(
    r"\bedit(ing|or|form)?\b|\bsave (page|changes)|\bpublish|wikitext|bearbeiten|modifier",
    r"\beditar|modifica|bewerken|редактир|правк|編集|编辑",
)
COMMANDS = _any(r"\bsql\b|\bexecute\b|\brun (query|command|script)|^insert\b|\bconsole\b|\bshell\b")
MENU = _any(
    r"language|\blang\b|locale|currenc|\bjump|go ?to\b|\bnav|\bmenu|\bswitch|\btheme|\bskin\b",
    r"\bsort|order ?by|per page|page ?size|\blimit\b|paginat|\bpager|\barchive|sprache|langue",
    r"idioma|lingua|\btaal\b|język|язык|言語|语言",
)
# A link with one of these may do something, and not only show a page.
ACTING = _any(
    r"\b(un)?(watch|follow|star|like|lock|pin|block|ban|flag|mute|spam|publish|assign|subscribe)\b",
    r"\b(del|delete|remove|trash|purge|clear|empty|reset|revoke|revert|restore|undo|rollback)\b",
    r"\b(mark|toggle|switch|set|enable|disable|(de)?activate|(un)?approve|accept|decline|reject)\b",
    r"\b(close|reopen|resolve|complete|finish|stop|run|sync|resend|confirm|dismiss)\b",
    r"\b(send|start)\b(?! (\w+ ){0,2}(message|feedback|topic|thread|discussion))",
    r"\b(leave|join|quit|exit|end|move|copy|clone|duplicate|archive|hide|claim|renew|pay|buy)\b",
    r"\b(bookmark|favou?rite|upvote|downvote|rate|install|upgrade|impersonate|generate|save)\b",
    r"(log|sign) ?(out|off)|abmelden|ausloggen|déconne|cerrar sesi|\bsalir\b|\bsair\b|\besci\b",
    r"uitloggen|afmelden|wyloguj|logga ut|выход|выйти|ログアウト|退出|로그아웃",
    r"lösch|entfern|supprim|elimin|borrar|exclu[ií]r|verwijder|\busuń|удал|削除|删除|삭제",
)
