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
    // \xE3 and \xEF start Chinese punctuation.
    const string bare = R"((?:[^\s"'\\\xE3\xEF]|\\[^\s"'nrt\\]|'\w)+)";
    const string value = R"((?:[bru$]?(?:"((?:[^"\\\n]|\\.)*)|'([^'\n]*)|\\+["']([^\\\n]*))|\[()" +
                         string(R"([^\]\n]*)|()") + bare + "))";
    // Megatron lists its arguments as "name ....... value".
    const string is = "(?:" + quote + R"(\]?)?[ \t]*(?:=>|:=|[:=]|：|\.{4,})[ \t]*)";
    const string blank = "(?:" + quote + R"(,[ \t]*|[ \t]+))";  // between arguments, also in a printed list
    const string later = R"([^\n|;]*?[ \t"'])";                 // within the same command
    const string joined = "(?:" + blank + "|=)?";
    const auto named = [&](const string& names) {
      const string name = "(?:" + names + ")(?:_?[0-9])?";
      return R"((?:'\w*)" + name + R"(=([^'"\n]+)'|<)" + name + ">([^<\\n]+)|(?:" + name + is + R"(|--[\w-]*)" + name +
             blank + "|" + name + quote + ", *" + quote + "value" + is + ")" + value + ")";
    };
    const string obs_key = "(?:" + later + "-[ikt](?:=|" + blank + ")" + value + ")";

    return std::vector<SecretForm>{
        {"passw|passphr|passcode|secret|pwd", kAny,
         named("(?i:pass(?:w(?:or)?d|phrase|code)|secret|[a-z][_.-]pwd|[;,{'\"&?]pwd)|[ -]pwd|[a-z]Pwd"),
         R"x(+ export PGPASSWORD=«made-up» CLIENT_SECRET='«made up»' MYSQL_PWD=«1234»
+ export 'DB_PASSWORD=«made up»'
Namespace(password=b'«made-up»', lr=1) {"passwd": "«made \" up»"} {\"secret\":\"«made-up»\"}
['train.py', '--password', '«made up»'] --client-secret «made-up» (password=«made-up»)
  db_password ........ «made-up»
<password>«made-up»</password> password: [«made-up»] {"name": "DB_PASSWORD", "value": "«made-up»"}
Server=db;Pwd=«made-up»
password=None password='' --password --user bob password=$PASS login(password=args.password) secret: ***
open /etc/passwd: Permission denied; OLDPWD=/a PWD=/b; Secret::Load; secret "x" not found)x"},
        {"key |keyid", kAny,
         named("(?i:(?:api|access|secret|private|auth|account|app|licen[sc]e|master|encryption|signing|"
               "service|admin|wandb|openai|ngc|comet|swanlab|obs|aws)"
               "[_ -]?key(?:_?id|_base)?|client-key-data)"),
         R"x(api_key=b'«made-up»' AWS_SECRET_ACCESS_KEY=«/made/up» --api-key «made-up» X-Api-Key: «made-up»
os.environ["WANDB_API_KEY"] = "«made-up»"
api_key=os.environ["KEY"] api_key=None Invalid API key: please log in)x"},
        {"token ", kAny, named("(?i:(?:hf|hub|access|auth|api|refresh|session|security|private|git[a-z]*)[_ -]?token)"),
         R"x(HF_TOKEN=«madeup» '--hf-token', '«abc123»' X-Auth-Token: «made-up» "accessToken":"«made-up»"
use_auth_token=True --use_auth_token --fp16 hub_token=<HUB_TOKEN>)x"},
        {"pass ", kAny,
         named(R"(_PASS|\bPASS|[,;&]pass|(?i:(?:db|sql|redis|admin|root|user|smtp|ssh|ftp|proxy)[_-]?pass))"),
         R"x(DB_PASS=«123456» SSHPASS=«made-up» smtp_pass: «made-up»
FIRST_PASS=1 forward_pass=12.5 Run fusion pass: ConvFusionPass BYPASS=always)x"},
        {" ak | sk ", kText, "(?:" + start + "(?i:[as]k)" + is + R"(|--(?:[\w-]*[_-])?[as]k)" + blank + ")" + value,
         R"x(AK=«MADEUP» SK=«made/up» {'ak': '«MADEUP»', 'sk': '«made-up»'} OBS_SK=«made-up» --sk «made-up»
task=train mask: causal peak=12 sq=128 sk=4096 sk=0xffff8881)x"},
        {"密码|口令|密钥|秘钥|私钥|令牌", kAny,
         "(?:密码|口令|密钥|秘钥|私钥|令牌)(?:(?:为|是)?" + is + "|(?:为|是) *)" + value,
         R"x(用户名：bob，密码：«made-up»，端口：22 密钥为 «made-up» 口令: «编造的»
密码错误，请重试 密码：错误 密码为空 令牌数：512)x"},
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
         R"((?m)(?:\b(?:machine|login)[ \t]+\S+\s+password[ \t]+(\S+)|(?:^|\]:)[ \t]*password[ \t]+(\S+)\r?$))",
         R"x(machine example.invalid login bob password «made-up»
  password «made-up»
password required
the password has to be longer)x"},
        {" //", kAny,
         R"(://(?:([^/\s:@"']*:(?:[^/\s"']+|[\w+]*[A-Za-z][\w+]*/[\w+/=]*))@|([\w-]{20,})@|)"
         R"([\w.-]*:([^/\s"']*[A-Za-z][^/\s"']*)\.\.\.))",
         R"x(https://«bob:made@up»@git.example/x redis://«:1234»@db s3://«MADEUP:made/up»@bucket
https://«0123456789abcdef0123»@git.example cut at https://bob:«made-u»...
tcp://10.0.0.1:29500 ssh://git@git.example:22/x docker://registry:5000/torch@sha256:0a http://gpu7:295...)x"},
        {"proxy| tcp ", kAny, "(?i:proxy)" + is + R"(["']?([A-Za-z]\w*:[^/\s"']+)@|\b(\w+:[^/\s"']+)@tcp\()",
         R"x(https_proxy=«bob:made-up»@proxy.example:80 «bob:made-up»@tcp(db:3306)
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
         R"((?:\b(?:(?:docker|podman|nerdctl|buildah|skopeo|isula|oras|crane|registry|remote|az|oc))" + blank +
             R"(["']?login|mongo\w*|twine))" + later + R"(|sshpass(?: +-\w+)*)" + blank + R"(["']?)-p)" + joined +
             value + R"(|\b(?:mysql\w*|mariadb))" + later + "-p" + value,
         R"x(docker login -u bob -p «made-up» registry.example; sshpass -p '«made up»' ssh -p 22 gpu7
['sshpass', '-p', '«made-up»']; sshpass -p«made-up» scp; mysql -u bob -p«made-up» db
sshpass -e ssh -p 22 gpu7; docker run -p 80:80 web; mysql -P 3306 -p db; srun -p login -p gpu)x"},
        {"curl |lftp |smbclien", kAny,
         R"(\b(?:curl|lftp|smbclient))" + later + "(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)" + joined +
             R"((?:"([^"\n]*:[^"\n]*)|'([^'\n]*:[^'\n]*)|([^\s"':/]*[:,%][^\s"'/][^\s"']*)))",
         R"x(curl -sS -u «bob:made-up» https://example.invalid; curl --user '«bob:made up»' x; lftp -u «bob,made-up» x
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
         R"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr]|[\w-]+: [\w,-]+)*)"
         R"(((?:[A-Za-z0-9+/=]{16,}(?:\s|\\[nr])*)+(?:[A-Za-z0-9+/=]+(?:\s|\\[nr])*-----END)?))",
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
