"""Function words, which can be searched but are not counted. Words that carry a subject are never here."""
# ruff: noqa: E501

from functools import cache

from gazetteer.core.words import words

_WORDS = {
    "en": """about above after again against all also am amid an and any are aren as at be because been before being
        below between both but by can cannot could couldn did didn do does doesn doing don down during each few for from
        further had hadn has hasn have haven having he her here hers herself him himself his how if in into is isn it its
        itself just ll me might more most much must my myself no nor not now of off on once only onto or other our ours
        out over own re same shall she should shouldn so some such than that the their theirs them themselves then there
        these they this those through to too under until up upon ve very via vs was wasn we were weren what when where
        whether which while who whom whose why will with within without would wouldn yet you your yours""",
    "de": """ab aber alle allem allen aller alles als also am an andere anderen auch auf aus bei beim bereits bin bis
        bist da dabei dafür damit dann daran darauf darf darum das dass dem den denn der deren des deshalb dessen dich die
        dies diese diesem diesen dieser dieses dir doch dort du durch ein eine einem einen einer eines er es etwa etwas
        euch euer für ganz gar gegen gibt hab habe haben hat hatte hatten hätte hier hin hinter ich ihm ihn ihnen ihr ihre
        ihrem ihren ihrer ihres im immer in ins ist ja je jede jedem jeden jeder jedes jetzt kann kein keine keinem keinen
        keiner können könnte könnten man mehr mein meine meinem meinen meiner mich mir mit muss müssen nach neben nicht
        nichts nie noch nun nur ob oder ohne schon sehr sei sein seine seinem seinen seiner seines seit sich sie sind so
        soll sollen sollte sollten sondern trotz über um und uns unser unsere unseren unter viel viele vom von vor wann
        war wäre waren warum was wegen weil welche welchen welcher welches wem wen wenn wer werde werden wie wieder will
        wir wird wo wollen worden wurde wurden würde würden während zu zum zur zwar zwischen""",
    "fr": """afin ai ainsi alors après as au aucun aucune aussi autre autres aux avaient avait avant avec avez avoir
        avons ça car ce ceci cela celle celles celui ces cet cette ceux chaque chez comme comment contre dans de déjà depuis
        des dès doit donc dont du elle elles en encore entre es est et étaient était été être eu eux fait faut ici il ils
        je jusqu la le les leur leurs lors lorsque lui ma mais me même mes moi mon ne ni non nos notre nous on ont ou où par
        parce pas pendant peu peut plus pour pourquoi qu quand que quel quelle quelles quels qui quoi sa sans se selon sera
        seront ses si soit son sont sous suis sur ta te tes toi ton tous tout toute toutes très trop tu un une va vers
        voici vont vos votre vous""",
    "es": """al algo algunas algunos ante antes aquí así aunque cada como con contra cual cuales cuando de del desde
        donde dos durante el ella ellas ellos en entre era eran es esa esas ese eso esos esta está están estas este esto
        estos fue fueron ha había han hasta hay la las le les lo los más me mi mis mucho muy nada ni no nos nosotros nuestra
        nuestro otra otras otro otros para pero por porque puede que quien quienes se sea según ser será si sido sin sobre
        son su sus también tan tanto te tiene tienen toda todas todo todos tras tu tus un una unas uno unos ya yo""",
    "it": """ad agli ai al all alla alle allo anche ancora che chi ci coi col come con contro cosa così cui da dagli dai
        dal dall dalla dalle degli dei del dell della delle dello di dopo dove ecco ed era erano essere fra gli ha hanno ho
        il in io la le lei lo loro lui ma mi mia mio molto ne negli nei nel nell nella nelle nello noi non ogni per perché
        più poi può quale quando quella quelli quello questa queste questi questo sarà se senza si sia sono su sua sue sugli
        sui sul sull sulla sulle suo suoi ti tra tu tutti tutto un una uno vi voi""",
    "pt": """ao aos após aquela aquele as até com como contra da das de dela dele deles depois desde do dos ela elas ele
        eles em entre era essa esse esta está estão este eu foi foram há isso isto já lhe mais mas me mesmo meu minha muito
        na não nas nem no nos nossa nosso num numa onde os ou para pela pelas pelo pelos pode por porque qual quando que
        quem se sem ser será seu seus só sobre sua suas também te tem ter um uma vai você""",
    "nl": """aan al alle als ben bij daar dan dat de deze die dit door dus een en er geen had hebben heeft hem het hier
        hij hoe hun ik in is je kan kunnen maar me meer men met mij mijn moet moeten na naar niet nog nu of om onder ons
        onze ook op over te tegen toch toen tot uit van veel voor waar waarom want waren was wat we weer wel werd wie wij
        wil worden wordt zal ze zich zij zijn zo zonder zou""",
    "pl": """aby ale ani bardzo bez bo by był była było były będzie być chce ci co czy dla do gdy gdzie go ich im jak
        jako je jego jej jest jeszcze już kiedy kto która które który ma mają mi mnie może mu na nad nas nie nich od on ona
        oni oraz po pod przed przez przy się są ta tak także te tego tej ten też to tu tylko tym we więc ws za ze że""",
    "sv": """alla att av bara blev bli blir de dem den denna deras det detta dig din du där då efter eller en ett från för
        får ha hade han hans har hennes hon hur här inte jag kan man med men mer mig min mot nu när och om oss på sig sin
        sina ska som så till under upp ut utan vad var varför vi vid vill än är över""",
    "da": """af alle at blev bliver da de dem den denne der deres det dette du efter eller en er et for fra får han hans
        har hun hvad hvis hvor ikke jeg kan man med men mod nu når og om op os over på sig sin skal som så til ud under
        var ved vi vil være""",
    "no": """alle at av ble blir da de dem den denne der det dette du eller en er et etter for fra får han hans har hun
        hva hvis hvor ikke jeg kan man med men mot nå når og om opp oss over på seg sin skal som så til under ut var ved
        vi vil være""",
    "fi": "ei että he hän ja jo joka jos kanssa kuin kun me mikä mitä mutta myös ne niin nyt ole oli on ovat se sen tai tämä vain voi",
    "cs": "aby ale ani až by byl byla bylo bude co do jak jako je jeho jen jsem jsou již kde kdo když která které který má na nad ne nebo než od po pod pro proti před při se si tak také to už ve za ze že",
    "ro": "acest această ai al ale am ar au ca care ce cel cea cu cum dar de despre din după este fi fost în la le lui mai nu pe pentru prin sau se sunt să și un unei unui va vor",
    "hu": "az azt be csak de egy el ez ezt és fel ha hogy is ki kell lesz már meg még miatt mint nem sem szerint után vagy van volt",
    "tr": "ama ben bir bu çok da daha de değil diye en gibi hem her için ile ise kadar ki mi mu nasıl ne neden olan olarak sonra şu ve veya ya",
    "id": "ada adalah agar akan atau bagi bahwa belum bisa dalam dan dari dengan di hingga ia ini itu jadi jika juga kami karena ke kita lagi lebih oleh pada para saat saja sebagai sudah tak telah tidak untuk usai yang",
    "ru": """без более бы был была были было быть во вот все вы где да для до его ее если есть еще же за из или им их как
        когда кто ли между может мы на над нас не нет ни но об он она они от перед по под после почему при про со так
        также то только уже чем через что чтобы эти это этот""",
    "uk": "але би буде був була були було від вже ви він вона вони все де для до за зі із його її коли ми на над не ні по під після при про та так те хто це цей через чи ще що щоб як який які",
    "el": "αλλά αν από αυτό για δεν είναι ένα θα και κατά με μετά μια να οι που πώς σε στα στη στην στις στο στον στους τα τη την της τι τις το τον του τους των ως",
    "ar": "إلى أن أو التي الذي بعد بين ثم حتى حول خلال ذلك ضد على عن عند في قبل قد كان كل كيف لا لم لن ما مع من منذ هذا هذه هل هو هي",
    "he": "אבל או אחרי אל אם את בין גם הוא היא הם זה זו כי כך כל לא לפני מה מי עד על עם של",
    "hi": "अब इस उस एक और कर का कि किया की के को क्या गया तक तो था थी थे नहीं ने पर बाद भी में यह ये रहा रही लिए वह से ही हुआ हुई है हैं हो",
    "ko": "것 그 그리고 대한 더 등 또 및 수 안 없는 없다 왜 위한 위해 이 있는 있다 하는 한 한다 할",
    "zh": "一个 不是 为了 为什么 什么 他们 以及 但是 可以 因为 如何 已经 我们 或者 没有 这个 这些 还是",
}  # fmt: skip
#: Function words in one language that are a subject in another, so they count where the language is not known.
_SUBJECTS_ELSEWHERE = "ai war man hat bin car ton son sous eu un sin era ben men met door want sea"
_COMMON_ON_THE_WEB = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "uk", "el", "ar", "he", "hi", "ko", "zh")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


@cache
def stop_words(language: str | None = None) -> frozenset[str]:
    """Folded. For a language that is not known, those of the web's main languages."""
    language = {"nb": "no", "nn": "no"}.get(language or "", language)
    if language not in _WORDS:
        return frozenset().union(*map(stop_words, _COMMON_ON_THE_WEB)) - set(_SUBJECTS_ELSEWHERE.split())
    text = _WORDS[language]
    # Names and headlines in every language borrow these.
    return frozenset(words(f"{text} {text.translate(_UMLAUTS) if language == 'de' else ''} the of and"))
