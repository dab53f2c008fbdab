"""The signs of email addresses, links, shell commands, source code and errors, for RE2."""


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# Not the user@host of a URL or of a remote path, and not a picture's @2x.
EMAIL = (
    r"(?:\A|[^\w.%+/:À-ž-]|(?:^|\s)[A-Za-z-]+:)[\wÀ-ž][\w.%+À-ž-]*@(?:[A-Za-z]|\d+[A-Za-wyz.])"
    r"[\w.-]*\.[A-Za-z]{2,}(?:$|[^\w:.-]|[.:](?:\s|$))",
)
_DOMAINS = (
    "com org net edu gov io dev app co ai me info uk de fr es it nl br ru jp cn ca au eu ly be"
)
LINK = (
    r"(?i:\b(?:https?|ftp)://)[^\s/]",
    r"\bwww\.[\w-]+\.\w\w",
    rf"(?:^|[\s(])(?:[a-z\d-]+\.)+{_any(_DOMAINS)}/\w",
    r"(?:^|[\s(])(?:[a-z\d-]+\.)+(?:com|org|edu|gov|co\.uk)(?:$|[\s,)]|\.(?:\s|$))",
)

# Programs whose names are no everyday word, or are followed by one of `_VERBS` only as a command.
_TOOLS = (
    "git gh hg svn docker docker-compose podman kubectl helm minikube terraform ansible aws gcloud "
    "az npm npx pnpm yarn bun deno pip3? pipx uv poetry conda cargo rustup go gem bundle rails "
    "composer mvn gradle dotnet flutter brew apt apt-get dnf yum apk snap flatpak winget choco "
    "systemctl launchctl defaults diskutil tmux ollama heroku vercel memex"
)
_VERBS = (
    "install uninstall reinstall add remove rm rmi update upgrade run exec build test init clone "
    "pull push fetch commit checkout switch branch merge rebase reset restore revert stash status "
    "log logs diff show tag cherry-pick bisect blame remote config ps images compose system volume "
    "network get describe apply delete rollout port-forward scale plan destroy start stop restart "
    "enable disable reload list ls login publish deploy serve sync ci audit create activate clean "
    "cleanup doctor mod fmt check new write attach pr s3 dev up down freeze search"
)
_PROGRAMS = (
    "ls cd cp mv rm mkdir rmdir ln chmod chown cat less head tail touch find grep rg sed awk sort "
    "tar zip unzip gzip curl wget ssh scp rsync ssh-keygen ping dig nslookup kill pkill killall ps "
    "lsof du df dd mount make cmake gcc clang java javac node python3? ruby perl php bash sh zsh "
    "source open code vim? nvim nano echo ffmpeg magick openssl psql mysql sqlite3 redis-cli jq "
    "xargs journalctl crontab pytest ipconfig netstat nc nmap xattr"
)
_PROMPT = r"(?:[$%❯➜] +|[\w.-]+@[\w.-]+[: ][^\s$#%]* ?[$#%] |PS [A-Z]:[^>\n]*> ?)"
_LINE = rf"(?:^[ \t]*{_PROMPT}?|`|(?:[Rr]un|[a-z]:) )(?:[A-Z_]+=\S* )*"
_OPTION = r"--?[A-Za-z][\w-]*"
_PATH = (
    r"""(?:[~.]*/[\w.*]|\.\.?(?:$| )|~$|\$[A-Z({]|[\w*/-]+\.[a-z]\w*(?:$|[ `])|\w+@\w|https?:)"""
)
COMMAND = (
    rf"{_LINE}{_any(_TOOLS.replace(' go ', ' ').replace(' bundle ', ' '))} {_any(_VERBS)}"
    rf"(?:$|[ `])",
    rf"{_LINE}(?:go (?:(?:build|test|vet|mod tidy)$|mod init)|bundle (?:install|exec)|npx \S"
    rf"|make (?:install|clean|test|build|all)(?:$| &))",
    rf"{_LINE}{_any(f'{_TOOLS} {_PROGRAMS}')} (?:[^\s,]+ )?(?:{_OPTION}|{_PATH})",
    rf"{_LINE}(?:echo|grep|awk|sed|printf) ['\"]",
    rf"{_LINE}(?:(?:mkdir|chmod|chown|ssh|killall|pkill|nslookup|cd|ls|rm) [\w+./:-]+"
    rf"(?: [\w.-]*[./]\S+)?$|kill -?\d)",
    rf"{_LINE}sudo (?:-|[a-z][\w-]+(?:$| ))",
    r"^[ \t]*(?:\$ +|[\w.-]+@[\w.-]+[: ][^\s$#%]* ?[$#%] )(?:[a-z][a-z\d_-]+(?:$| )|\./)",
    # Any program, by its options or its pipe.
    r"^[ \t]*[a-z][\w.-]*(?: [a-z][\w-]*)?(?: -[A-Za-z]+(?: \S+)?)* --[a-z][\w-]+(?:$|[ =])",
    r"^[ \t]*[a-z][\w.-]* -[A-Za-z]+ (?:\S+ )?(?:-[A-Za-z]|[~.]*/\w)",
    r"^[ \t]*\./[\w./-]+(?: [\w-]|\.sh$)",
    r"\S \| (?:(?:grep|xargs|awk|sed|jq|tee|wc|uniq|sudo) "
    r"|(?:sort|head|tail|less|sh|bash|pbcopy)(?:$| -))",
    r"^[ \t]*export [A-Z_][A-Z\d_]*=",
    r"^[ \t]*(?:PS [^>\n]*> ?)?(?:Get|Set|New|Remove|Invoke|Start|Stop|Install|Test)-[A-Z][a-z]\w+"
    r"(?:$| [-$|\"'.])",
)

_ID = r"[A-Za-z_$][\w$]*"
_CALL = rf"{_ID}(?:(?:\.|::|->){_ID})*!?\("
CODE = (
    rf"^[ \t]*(?:(?:async|pub|export|default|private|public|static) )*(?:def|fn|func|fun|function) "
    rf"(?:\([^)\n]*\) )?{_ID}(?:<[^>\n]*>)?\(",
    r"\bfunction ?\([\w, ]*\) ?\{|\) => ?[{(\w]|\(\w+ => \w",
    rf"^[ \t]*(?:export )?(?:const|let|var|val) (?:mut )?"
    rf"(?:{_ID}(?:: [^=\n]+)?|[\[{{][^=\n]+[\]}}]) = \S",
    r"^[ \t]*(?:\w+ )?(?:class|struct|interface|enum|impl|trait|type) [A-Z]\w*"
    r"(?:\([\w., =]*\):$|:\n[ \t]|[^\n.]*\{)",
    r"^[ \t]*(?:public|private|protected) (?:[\w<>\[\],]+ )+\w+(?:\(| = |;)",
    r"^[ \t]*(?:from [\w.]+ import [\w*(]|import [\w.]+(?: as \w+$|;$|\.\w+$)"
    r"|import [^\n]+ from ['\"]|import [(\"']|using [A-Z][\w.]+;|use \w+::|package [\w.]+;)",
    r"^[ \t]*#(?:include ?[<\"]|define [A-Z_]|!/)|<\?(?:php|xml)|<!(?:DOCTYPE|doctype)",
    r"^[ \t]*(?:\} )?(?:else )?(?:if|for|while|switch|catch) [^\n]*\{$",
    r"^[ \t]*(?:for \w+(?:, \w+)* in [\w.]+(?:\([^\n]*\))?|except(?: [\w.]+(?: as \w+)?)?|try"
    r"|with [\w.]+\([^\n]* as \w+):\n?[ \t]",
    r"\bdo \|\w|; (?:then|do)$|\[[^\]\n]+ for \w+ in [^\]\n]+\]",
    rf"^[ \t]*(?:\w+ )?{_ID}(?:\.{_ID}|, {_ID})* :?= (?:await |new )?{_CALL}",
    rf"\A(?:await )?(?:{_ID}(?:(?:\.|::|->){_ID})+\(|{_ID}\(['\"])[^\n]*\);?\z",
    r"\bSELECT [^;]*\bFROM \w|\b(?:INSERT INTO|DELETE FROM"
    r"|(?:CREATE|ALTER|DROP) (?:TABLE|INDEX|VIEW)) \w|\bUPDATE \w+ SET\b",
    r"^(?:select (?:\*|[\w.]+(?:, ?[\w.()*]+)+) from \w|select [^\n]+ from \w+ where \w+ ?[=<>]"
    r"|update \w+ set \w+ ?=|insert into \w+ ?(?:\(|values))",
    r"\{\s*[a-z-]+: ?[^;{}\n]+;",
    r"<[a-z][\w-]* [\w:-]+=[\"'{][^\n]*>|<[A-Za-z]\w*>[^<]*</[A-Za-z]\w*>",
    r"\{\s*\"[^\"\n]+\": ?(?:[\"\[{\d-]|true|false|null)",
    r"^[a-z_][\w-]*:\n +(?:- )?[a-z_][\w-]*:(?: [^\n]*)?\n +(?:- )?[a-z_][\w-]*:",
    r"^FROM \S+[^\n]*\n+(?:RUN|WORKDIR|COPY|ENV|ARG) ",
    "^```[a-z]*\n[^`]*[=({]",
)
WEAK_CODE = (
    r"[\w\]\"'+-]\);$|\w[\]+];$|= [^\s;]+;$",
    r"\{$",
    r"^[ \t]*(?:\}[;,)]*|end|fi|done)$",
    r"^[ \t]*[a-z_$][\w$.\[\]]* (?:[-+*:|]?=|<-) \S",
    r"\w\.[a-z_]\w+\(|\w\(\)|\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\(|\bprint\w*\(",
    r" (?:===?|!==?|&&|\|\||=>) ",
    r"^[ \t]+(?:return|raise|throw|yield|pass|break|else:)(?:$|[ ;])",
    r"^[ \t]*(?:if|elif|for|while) [^\n]*:\n[ \t]+[a-z]",
    r"^import [a-z_]+$",
    r"^\[[a-z][\w.-]*\]$",
)

_CAUSES = (
    "[Cc]ommand not found|[Nn]o such file or directory|[Pp]ermission denied|[Ss]egmentation fault"
    "|[Cc]onnection (?:refused|reset by peer|timed out)|[Nn]o space left on device|core dumped"
    "|[Aa]ddress already in use|[Oo]peration not permitted|undefined reference to"
    "|is not recognized as an internal|Access (?:is )?[Dd]enied|quit unexpectedly"
    "|has stopped working|Something went wrong|[Aa]n (?:\\w+ )?error (?:has )?occurred"
    "|operation (?:couldn|can)(?:'|’)t be completed|Internal Server Error"
    "|Cannot (?:read propert|find module)|(?:Build|BUILD|Compilation) (?:failed|FAILED|FAILURE)"
    "|[Ss]e (?:ha producido|produjo) un error|[Hh]a ocurrido un error|[Oo]correu um erro"
    "|[Uu]ne erreur (?:est survenue|s'est produite)|Fehler (?:ist )?aufgetreten"
    "|[Ss]i è verificato un errore|[Пп]роизошла ошибка|エラーが発生|发生错误|오류가 발생"
)
ERROR = (
    _CAUSES,
    r"Traceback \(most recent call|^[ \t]*File \"[^\"\n]+\", line \d|Exception in thread"
    r"|^goroutine \d+ \[|' panicked at",
    r"^[ \t]*at [^\n]*(?:\.\w+:\d+(?::\d+)?\)?|:line \d+)$",
    r"[A-Za-z](?:Error|Exception)(?: \[\w+\])?: \S|\A[\w.]*[a-z](?:Error|Exception)\z"
    r"|\b(?:Uncaught|Unhandled) \w*(?:[Ee]rror|[Ee]xception|[Rr]ejection|\()",
    r"(?:^[ \t]*|[:\]] )(?:(?:[Ff]atal|[Pp]arse|[Ss]yntax|[Rr]untime) )?"
    r"(?:[Ee]rror|[Ff]atal|panic|Fehler|Erreur|Errore?|Erro|Ошибка)"
    r"(?:\[\w+\]| [A-Z]*\d+(?: \(\w+\))?| response from \w+| from server[^:\n]*)? ?: ?\S",
    r"(?:^|[\d\]] +|\[)(?:ERROR|FATAL|CRITICAL|SEVERE)[\]: ]|^FAIL(?:ED)?[: \t]+\S*[/:.]|\bERR!"
    r"|level=error|^E: [A-Z]|错误[:：]|エラー[:：]",
    r"\b(?:E(?:CONN[A-Z]+|NOENT|ACCES|PERM|ADDRINUSE|TIMEDOUT|NOTFOUND|NOSPC|PIPE)|ERR_[A-Z_]+"
    r"|SIG(?:SEGV|ABRT)|EXC_BAD_\w+|\w+BackOff|OOMKilled|ORA-\d{5}|SQLSTATE)\b|\[Errno -?\d",
    r"\b[45]\d\d:? \(?(?:Bad (?:Request|Gateway)|Unauthorized|Forbidden|Not Found"
    r"|Too Many Requests|Service Unavailable|Gateway Time)",
    r"\b[Ee]rror(?: [Cc]ode)?:? \(?(?:0x[\dA-Fa-f]+|-\d+\b|[A-Z]+-?\d{3})"
    r"|\b(?:Error|[Ee]rror [Cc]ode:?) \d\d|\bexit(?:ed with)? (?:code|status):? [1-9]",
    r"\A(?:Failed|Unable) to [a-z]+ |^[a-z][\w.-]*: "
    r"(?:cannot|can't|unable to|failed to|invalid|unrecognized) ",
)
WEAK_ERROR = (
    r"^[^\w\n]*(?:Error|ERROR|Oops)\b",
    r"^(?:Failed to|Unable to|Could not|Couldn(?:'|’)t|Cannot|Can(?:'|’)t|Invalid|Unexpected"
    r"|No se (?:pudo|puede)) ",
    r"(?:failed|Failed|denied|not found|timed out|could not be \w+|can(?:'|’)t be \w+)"
    r"(?:[.:!]?$|: | because)",
    r"\b(?:[Pp]lease try again|Try [Aa]gain|Retry|[Cc]ontact (?:your administrator|support))\b",
    r"\.[a-z]+:\d+\b|\b0x[\dA-Fa-f]{8}|\b(?:at|on) line \d",
)
