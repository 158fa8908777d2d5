#include "knowledge/secrets/forms.h"

#include <vector>

namespace faultline {

// Every secret in a sample is made up. A line may have been cut, so "..." can stand where a secret would go on.
std::span<const SecretForm> secret_forms() {
  static const std::vector<SecretForm> kForms = [] {
    using enum SecretLook;
    using std::string;
    const string start = R"((?:^|[^A-Za-z0-9]|\\[nrt]))";
    const string quote = R"(\\*["'])";
    // What launchers put before a line: "[rank0]: ", "0: ", "gpu07: ", "(Worker pid=7) ", a container's stamp.
    const string prefix = R"((?:[ \t]*(?:\d+-\d+-\d+T\S+(?: std\w+ F)?|\[[^\]\n]*\](?:<std\w+>)?:?|[\w.-]*\d:|)"
                          R"(\(\w+ pid=[^)\n]*\)))*)";
    const string next_line = R"([ \t]*\r?\n)" + prefix + R"([ \t]*)";
    const string line_end = R"([ \t\r]*(?m:$))";
    // \xE3 and \xEF start Chinese punctuation.
    const string bare = R"((?:[^\s"'\\\xE3\xEF]|\\[^\s"'nrt\\]|\\?["'][\w!#$%&*+@^~-])+)";
    const string in_single = R"((?:'\\''|'"'"'|\\?'\w|[^'\n]))";  // a shell closes its quotes to write one
    const string value = R"((?:[bru$]?(?:"((?:[^"\\\n]|\\.|"\w)*)|'()" + in_single +
                         R"(*)|\\+["']([^\\\n]*))|\[([^\]\n]*)|(\(["'][^)\n]*|)" + bare + "))";
    const string type = R"(: *(?:&?[sS]tr(?:ing)?|bytes|SecretStr|(?:Optional|Final)\S*)(?: \| None)? *=)";
    // Megatron lists its arguments as "name ....... value".
    const string is = "(?:" + quote + R"(\]?| \(\w+\)|（[^\xEF\n]*）|）)?[ \t]*(?:)" + type +
                      R"(|=>|:=|(?:】)?(?:[:=]|：|＝|\\+uff1[ad])|】|\.{4,})[ \t]*)";
    // Between arguments, also in a printed list or a continued line.
    const string blank = "(?:" + quote + R"(,[ \t]*|[ \t]*\\)" + next_line + R"(|[ \t]+))";
    const string later = R"((?:[^\n|;]|'[^'\n]*'|"[^"\n]*"|\\\r?\n)*?[ \t\n"':])";  // within the same command
    const string joined = "(?:" + blank + "|=)?";
    const string bar = R"( *(?:\||│) *)";
    // YAML's value on a line of its own. One blank may be the prefix's, so it takes two to indent.
    const string below = R"((?:[|>][-+]?)?[ \t]*\r?\n)" + prefix +
                         R"((?:  |\t)[ \t]*(?:- )?(?:["']([^\n]*)["'],?|(\S*[^\s:])))" + line_end;
    const auto named = [&](const string& names) {
      const string name = "(?:" + names + ")(?:_?[0-9])?";
      const string maybe_quote = "(?:" + quote + ")?";
      return R"((?:'\w*)" + name + "=(" + in_single + "+)'|<" + name + ">([^<\\n]+)|" +                 //
             R"(\()" + quote + R"([\w-]*)" + name + quote + ", *b?" + quote + R"(([^\n]*?))" + quote +  //
             R"(\)|)" + name + "(?:" + is + below + R"(|(?:  |\t)[ \t]*([^\s=:|.]\S*)(?:  |)" + line_end +
             "))|(?:" + name + "(?:" + is + "|" + maybe_quote + "(?:, *|,?" + next_line + ")" + maybe_quote + "value" +
             is + R"()|(?:--|\b(?:setenv|ENV|set -\w+) +)[\w-]*)" + name + blank + "|" + bar + R"([\w.-]*)" + name +
             bar + ")" + value + ")";
    };
    // "DB_PASSWORD_PROD" and "api_keys". What is only about a secret matches first, and has no group.
    const auto suffixed = [&](const string& names) {
      return R"((?:'\w*|--[\w-]*|<|(?:\(["']|\| *|setenv +)[\w-]*)?(?:)" + names +
             R"()[\w-]*(?:(?:[_-](?i:file|path|dir|ur[il]|name|id|type|len|length|size|count|env|var|stdin|header|)"
             R"(timeout|ttl|expiry|at|policy|mode|prompt|field|enabled)|Name|Ref|File|Path|Id|Type)[sS]?\b|="?[/~])|)" +
             named("(?:" + names + R"()(?:[sS]|[sS]?(?:[_-]|[A-Z][a-z])[\w-]+))");
    };
    const string password = "pass(?:w(?:or)?d|phrase|code)";
    const string pass = "(?:db|sql|redis|admin|root|user|smtp|ssh|ftp|proxy)[_-]?(?:pass|pwd)";
    const string key =
        "(?:api|access|secret|private|auth|account|app|licen[sc]e|master|encryption|signing|service|admin|wandb|"
        "openai|ngc|comet|swanlab|obs|aws)[_ -]?key";
    const string token = "(?:hf|hub|access|auth|api|refresh|session|security|private|git[a-z]*)[_ -]?token";
    const string chinese = R"((?:密码|密碼|口令|令牌|(?:密|秘|私|金)(?:钥|鑰)|(?i:\\+u5bc6\\+u78(?:01|bc)|)"
                           R"(\\+u(?:53e3\\+u4ee4|4ee4\\+u724c|(?:5bc6|79d8|79c1|91d1)\\+u94(?:a5|70)))))";
    const string login = later + "(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)" + joined +
                         R"((?:"([^"\n]*:[^"\n]*)|'([^'\n]*:)" + in_single +
                         R"(*)|([^\s"':/]*[:,%]([^\s"'/][^\s"']*))))";
    const string gap = "(?:" + next_line + R"(|\s|\\[nr]))";  // between the rows of a key
    const string obs_key = "(?:" + later + "-[ikt](?:=|" + blank + ")" + value + ")";

    return std::vector<SecretForm>{
        {"passw|passphr|passcode|secret|pwd", kAny,
         named("(?i:" + password + "|secret|[a-z][_.-]pwd|[;,{'\"&?]pwd)|[ -]pwd|[a-z]Pwd"),
         R"x(+ export PGPASSWORD=«made-up» CLIENT_SECRET='«made up»' MYSQL_PWD=«1234»
+ export 'DB_PASSWORD=«made up»'
Namespace(password=b'«made-up»', lr=1) {"passwd": "«made \" up»"} {\"secret\":\"«made-up»\"}
['train.py', '--password', '«made up»'] --client-secret «made-up» (password=«made-up»)
  db_password ........ «made-up»
<password>«made-up»</password> password: [«made-up»] {"name": "DB_PASSWORD", "value": "«made-up»"}
Server=db;Pwd=«made-up»
+ PASSWORD='«it'\''s made up»' 'SECRET=«it'\''s made up»' PASSWORD='«{made1up»' password=«made"up» secret='«:made1up»'
| password | «made-up» | password (db): «made-up» 【password】«made-up»
password={password} secret={'a': 1} password: str = None
password=None password='' --password --user bob password=$PASS login(password=args.password) secret: ***
open /etc/passwd: Permission denied; OLDPWD=/a PWD=/b; Secret::Load; secret "x" not found)x"},
        {"passw|passphr", kAny,
         "(?i:" + password +
             R"()(?::|：| =) *([^\s"'\[$<{*%|>][^\s:,;]*(?: [^\s:=,;|"'(]+)+)(?:[,;"']| [ |(]| \S+[:=]|)" + line_end +
             ")",
         R"x(password: «my made up phrase»
passphrase = «made up», port: 22; password: «made up» user: bob
cannot read the password: No such file or directory)x"},
        {"passw", kAny, suffixed("PASSW(?:OR)?D"), R"x(DB_PASSWORD_PROD=«123456» PASSWORD_DB=«made-up»
PASSWORD_FILE=pw.txt 'PASSWORD_MIN_LENGTH=12' PASSWORD_STORE=/x)x"},
        {"pass|pwd |secret|key|token", kText,
         suffixed("(?i:" + password + "|secret|" + pass + "|" + key + "|" + token + ")"),
         R"x(HF_TOKEN_READ=«made-up» API_KEY_OPENAI=«made-up» API_KEYS=«made,up» HF_TOKENS=«made-up»
api_keys=[«'made', 'up'»] DB_PASS_PROD=«made-up» apiKeyProd: «made-up»
password_file=/x --password-stdin registry.example secretName: store api_tokens=512 HF_TOKEN_PATH=token.txt)x"},
        {"key|token|pass |pwd ", kRandom, suffixed("TOKEN|KEY|PASS|PWD"),
         R"x(SLACK_TOKEN_BOT=«MadeUp0Value1» DEPLOY_KEY_PROD=«MadeUp0Value1»
TOKENIZERS_PARALLELISM=false MAX_TOKENS=512 num_tokens= pad_token_id=0 missing_keys=['conv1x1.weight'])x"},
        {"auth ", kAny, R"((?i:auth)["']?(?: *[=:] *)?\([^,()\n]+, *b?["']([^\n]*?)["']\))",
         R"x(get(url, auth=("bob", "«made-up»")) HTTPBasicAuth(user, '«made up»')
auth=(user, password))x"},
        {"key |keyid", kAny, named("(?i:" + key + "(?:_?id|_base)?|client-key-data)"),
         R"x(api_key=b'«made-up»' AWS_SECRET_ACCESS_KEY=«/made/up» --api-key «made-up» X-Api-Key: «made-up»
os.environ["WANDB_API_KEY"] = "«made-up»"
api_key: str = "«made-up»"; setenv WANDB_API_KEY «made-up»
| api_key | «made-up» |
wandb_api_key      «made-up»
  wandb_api_key ........ «made-up»
api_key=os.environ["KEY"] api_key=None Invalid API key: please log in)x"},
        {"token ", kAny, named("(?i:" + token + ")"),
         R"x(HF_TOKEN=«madeup» '--hf-token', '«abc123»' X-Auth-Token: «made-up» "accessToken":"«made-up»"
os.environ.setdefault("HF_TOKEN", "«made-up»") [('HF_TOKEN', '«made-up»')]
os.getenv("HF_TOKEN", "") ['hf_token', 'model'] use_auth_token=True --use_auth_token --fp16 hub_token=<HUB_TOKEN>)x"},
        {"pass ", kAny, named("_PASS|[,;&]pass|(?i:" + pass + ")") + R"(|\bPASS\d?)" + is + value,
         R"x(DB_PASS=«123456» SSHPASS=«made-up» smtp_pass: «made-up»
PASS   all_reduce
FIRST_PASS=1 forward_pass=12.5 Run fusion pass: ConvFusionPass BYPASS=always)x"},
        {" ak | sk ", kText,
         "(?:" + start + R"((?i:[as]k)\)?)" + is + R"(|--(?:[\w-]*[_-])?[as]k)" + blank + ")" + value,
         R"x(AK=«MADEUP» SK=«made/up» {'ak': '«MADEUP»', 'sk': '«made-up»'} OBS_SK=«made-up» --sk «made-up»
task=train mask: causal peak=12 sq=128 sk=4096 sk=0xffff8881)x"},
        {"密码|密碼|口令|令牌|钥|鑰|u bc |u ee |u  a |u  d |u  c ", kAny,
         chinese + R"((?:(?:为|為|是|\(\w+\))?)" + is + "(?:" + below + "|" + value + R"()|(?:为|為|是|\]) *)" + value +
             ")",
         R"x(用户名：bob，密码：«made-up»，端口：22 密钥为 «made-up» 口令: «编造的»
访问密钥（SK）：«made-up» 密码＝«made-up» 【密码】«made-up» 密碼：«made-up» {"\u5bc6\u7801": "«made-up»"}
【密码】错误 密碼：錯誤 密码错误，请重试 密码：错误 密码为空 令牌数：512)x"},
        {"key |token | pat | auth |credent| creds | pw ", kOpaque,
         named("[A-Z0-9]_(?:KEY|PAT|AUTH|CREDS|PW)|(?i:token|credentials?|[?&]key)"),
         R"x(SERVICE_KEY=«madeupvalue» token: «made-up-value» https://example.invalid/send?key=«made-up»
max_tokens=512 KeyError: 'token' token_id=15164300 eos_token: </s> pad_token=151643 time_per_token=12.5ms
SSH_KEY=/home/bob/.ssh/id SORT_KEY=name UCX_IB_PKEY=0x8001 Failed to get credentials: timeout)x"},
        {"key |signatur| sig |auth |pass ", kRandom, named(R"((?i:key|signature|[?&]sig|\bauth|\bpass))"),
         R"x(wandb.login(key='«0123456789abcdef0123»') comet_key: «MadeUp0Value1» X-Amz-Signature=«0a1b2c3d4e5f6a7b»
key: store_based_barrier_key:1 tilingKey=10000000000000001 rkey=0x1a2b3c4d5e6f json_key=text key=/default_pg/0
missing_key=model.layers.0.self_attn.q_proj.weight dispatch key: AutogradPrivateUse1)x"},
        {"password|token |key |secret", kRandom,
         R"((?i:\b(?:password|token|secret|(?:api|access|secret)[ _]key))(?: is| provided:)? +)" + value,
         R"x(Invalid API key «0123456789abcdef» for the token '«MadeUp0Value1»'
the token is expired; token 151643; password authentication failed)x"},
        {"password", kAny,
         R"((?m)\b(?:machine|login)[ \t]+\S+\s+password[ \t]+(\S+)|(?:^)" + prefix +
             R"(|\]:)[ \t]*password[ \t]+(\S+))" + line_end,
         R"x(machine example.invalid login bob password «made-up»
  password «made-up»
 0: password «made-up»
password required
the password has to be longer)x"},
        {" //|/ /|/  /", kAny,
         R"(:\\*/\\*/(?:([^/\s:@"']*:([^/\s"']+|[\w+]*[A-Za-z][\w+]*/[\w+/=]*))@|([\w-]{20,})@|)"
         R"([\w.-]*:([^/\s"']*[A-Za-z][^/\s"']*)\.\.\.))",
         R"x(https://«bob:made@up»@git.example/x redis://«:1234»@db s3://«MADEUP:made/up»@bucket
https://«0123456789abcdef0123»@git.example cut at https://bob:«made-u»...
redis://:«madeup»@cache:6379/0 https:\/\/«bob:made-up»@git.example https://${USER}:«made-up»@git.example
tcp://10.0.0.1:29500 ssh://git@git.example:22/x docker://registry:5000/torch@sha256:0a http://gpu7:295...)x"},
        {"proxy| tcp |curl ", kAny,
         "(?:(?i:proxy)(?:" + is + "|" + blank + R"()|\bcurl)" + later + "-[a-zA-Z]*x" + joined +
             R"()["']?([A-Za-z][\w.-]*:[^/\s"']+)@|\b(\w+:[^/\s"']+)@tcp\()",
         R"x(https_proxy=«bob:made-up»@proxy.example:80 «bob:made-up»@tcp(db:3306)
curl -x «bob:made-up»@proxy.example:8080 --proxy «bob:made-up»@proxy.example
https_proxy=proxy.example:80 [proxy:0:1@gpu7])x"},
        {"authoriz|cookie|bearer", kAny,
         "(?i:authorization)" + is + "b?(?:" + quote + R"()?((?:[A-Za-z][\w-]* )?[^\s"'\\]+)|(?i:cookies?))" + is +
             "(?:" + quote + R"()?(?:([\w.-]+=[^\r\n"'\\]+)|\{'\w+': '([^'\n]+))|(?i:\bbearer) ([\w.~+/=-]{8,}))",
         R"x(-H 'Authorization: «Basic bWFkZTp1cA==»' -H "Cookie: «id=made; up=1»" bearer «made-up-value»
cookies={'session': '«made-up»'}
authorization: permission denied; cookie: 0x1f; Bearer token missing)x"},
        {"wandb |swanlab", kAny,
         "(?:wandb|swanlab)" + blank + R"(["']?login(?:)" + blank + R"(["']?(?:--host[ =]\S+|-[\w-]+))*)" + blank +
             value,
         R"x(+ wandb login «made-up»
wandb login --relogin --host https://example.invalid «made-up»; ['wandb', 'login', '«made-up»']
Use `wandb login --relogin` to force relogin, or run wandb login to log in; wandb login [your key])x"},
        {" login |sshpass|mysql|mariadb|mongo|twine", kAny,
         R"((?:\b(?:(?:docker|podman|nerdctl|buildah|skopeo|isula|oras|crane|registry|remote|az|oc))" +
             ("(?:" + blank + R"(["']?-[\w=/.:-]+(?:)" + blank + R"([^\s|;]+?)?)*)") + blank +
             R"(["']?login|mongo\w*|twine))" + later + R"(|sshpass(?: +-\w+)*)" + blank + R"(["']?)-p)" + joined +
             value + R"(|\b(?:mysql\w*|mariadb))" + later + "-p" + value,
         R"x(docker login -u bob -p «made-up» registry.example; sshpass -p '«made up»' ssh -p 22 gpu7
['sshpass', '-p', '«made-up»']; sshpass -p«made-up» scp; mysql -u bob -p«made-up» db
docker --config /x login -p «made-up»; sshpass -p '«it'\''s made up»' ssh gpu7
sshpass -e ssh -p 22 gpu7; docker run -p 80:80 web; mysql -P 3306 -p db; srun -p login -p gpu)x"},
        {"curl |lftp |smbclien", kAny, R"(\b(?:curl|lftp|smbclient))" + login + "(?:" + login + ")?",
         R"x(curl -sS -u «bob:made-up» https://example.invalid; curl --user '«bob:made up»' x; lftp -u «bob,made-up» x
curl -H 'Content-Type: text/plain; charset=utf-8' -u «bob:made-up» -U «bob:made-up» x
curl -u bob https://example.invalid; curl --url https://example.invalid | sort -u a:b)x"},
        {"obsutil|ossutil", kAny, R"(\bo[bs]sutil)" + obs_key + obs_key + "?" + obs_key + "?",
         R"x(./obsutil config -i=«MADEUP» -k=«made-up» -e=obs.example -t=«made-up»
obsutil cp obs://bucket/a . -f -r)x"},
        {"ipmitool|redis |openssl|gure set|nfig set|mc alias", kAny,
         R"((?:\bipmitool)" + later + "-P" + blank + "|redis-cli" + later + "-a" + blank + "|openssl" + later +
             R"(pass:|config(?:ure)? set \S*(?:key|key_id|[tT]oken|password) +|mc alias set \S+ \S+ \S+ +))" + value,
         R"x(ipmitool -H bmc7 -U admin -P «made-up» sel; redis-cli -a «made-up»; openssl rsa -passin pass:«made-up»
aws configure set aws_secret_access_key «made-up»; mc alias set store https://example.invalid bob «made-up»
ipmitool -p 623 sel list; aws configure set region north)x"},
        {"stdin|sudo |chpasswd", kAny,
         R"(\becho +(?:-n +)?)" + value + R"(["']? *\|(?:[^\n|;]*--(?:password-)?stdin| *sudo -S| *chpasswd))",
         R"x(echo "«made-up»" | docker login -u bob --password-stdin; echo «made-up» | sudo -S true
echo 3 | sudo tee /proc/sys/vm/drop_caches)x"},
        {" hf |api org | ghp | gho | ghu | ghs | ghr |hub pat | glpat | sk |xox|nvapi |akia|asia|hpua|ltai|aiza| ya  |"
         " gsk | pypi | npm |dckr pat|wandb v |eyj| hooks |/hook/",
         kAny,
         start +
             R"(((?:(?:hf|api_org|gh[pousr]|gsk|npm)_|A[KS]IA|HPUA|LTAI)(?:[A-Za-z0-9]{16,}|[A-Za-z0-9]{4,}\.\.\.)|)"
             R"((?:(?:github_pat|dckr_pat|wandb_v1)_|(?:glpat|sk|xox[a-z]|nvapi)-|pypi-Ag|AIza|ya29\.))"
             R"((?:[\w-]{16,}|[\w-]{4,}\.\.\.)|eyJ[\w-]{8,}\.[\w.-]{2,})|)"
             R"((?:hooks\.slack\.com/services|/bot/v2/hook)/([\w/-]+))",
         R"x(«hf_MadeUpMadeUpMadeUpMadeUp» «nvapi-made-up-made-up-made-up» «sk-made-up-made-up-made-up» «ghp_MadeU...»
«AKIAMADEUPMADEUP0000» «eyJtYWRlIjoxfQ.eyJ1cCI6MX0.bWFkZXVw» https://hooks.slack.com/services/«T0/B0/madeup»
hf_hub_download hf_transfer task-0123456789abcdef0123 nvapi-x Asia/Shanghai)x"},
        {"private ", kAny,
         "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:" + gap + R"(|[\w-]+: [\w,-]+)*([A-Za-z0-9+/=]{16,}(?:)" + gap +
             "+[A-Za-z0-9+/=]{16,})*(?:" + gap + "+[A-Za-z0-9+/=]+" + gap + "*-----END)?)|([A-Za-z0-9+/=]+)" +
             next_line + "-----END [A-Z ]*PRIVATE KEY",
         R"x("-----BEGIN PRIVATE KEY-----\n«TWFkZVVwTWFkZVVw\nTWFkZQ==\n-----END» PRIVATE KEY-----\n"
expected -----BEGIN PRIVATE KEY----- at the start)x"},
        // A row of a key, which may be quoted without the row that says so.
        {kLongRunAnchor, kBase64, R"((?m)(?:^|\s|\]:)([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$)",
         R"x([rank0]: «TWFkZVVw0TWFkZVVw1TWFkZVVw2TWFkZVVw3TWFkZVVw4TWFkZVVw5TWFkZVVw6T»
sha256 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef)x"},
    };
  }();
  return kForms;
}

}  // namespace faultline
