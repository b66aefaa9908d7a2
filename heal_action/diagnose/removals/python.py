"""Names that the standard library removed. A rule is used only if the project's interpreter confirms both sides."""

from heal_action.diagnose.removals.rules import Advice, Rule, renames

_ABCS = (
    "AsyncGenerator AsyncIterable AsyncIterator Awaitable ByteString Callable Collection Container Coroutine Generator "
    "Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet "
    "Reversible Sequence Set Sized ValuesView"
)
_PEP_440 = "`Version` rejects strings that are not PEP 440 versions, and cannot be compared with a string"

GETARGSPEC = Rule("inspect.getargspec", "inspect.getfullargspec")

PYTHON_3 = (
    GETARGSPEC,
    *(Rule(f"collections.{name}", f"collections.abc.{name}", (3, 3)) for name in _ABCS.split()),
    *renames(
        """
        base64.encodestring base64.encodebytes
        base64.decodestring base64.decodebytes
        configparser.SafeConfigParser configparser.ConfigParser
        pipes.quote shlex.quote
        cgi.parse_qs urllib.parse.parse_qs
        cgi.parse_qsl urllib.parse.parse_qsl
        xml.etree.cElementTree xml.etree.ElementTree
        dummy_threading threading
        _dummy_thread _thread
        distutils.core.setup setuptools.setup
        distutils.core.Extension setuptools.Extension
        distutils.core.Command setuptools.Command
        distutils.sysconfig.get_config_var sysconfig.get_config_var
        distutils.sysconfig.get_config_vars sysconfig.get_config_vars
        distutils.util.get_platform sysconfig.get_platform
        pkg_resources.parse_version packaging.version.parse
        threading.currentThread threading.current_thread
        threading.activeCount threading.active_count
        logging.warn logging.warning
        os.errno errno
        locale.format locale.format_string
        """,
        (3, 3),
    ),
    Rule("imp.reload", "importlib.reload", (3, 4)),
    Rule("imp.new_module(name)", "types.ModuleType(name)", (2, 0)),
    Rule(
        "imp.load_source(name, pathname)",
        "importlib.machinery.SourceFileLoader(name, pathname).load_module()",
        (3, 3),
        "`load_module` is itself deprecated",
        likely=True,
    ),
    Rule("pkgutil.find_loader(fullname)", "getattr(importlib.util.find_spec(fullname), 'loader', None)", (3, 4)),
    Rule("cgi.escape(s)", "html.escape(s, quote=False)", (3, 2)),
    Rule("cgi.escape(s, quote)", "html.escape(s, quote)", (3, 2), "it also escapes single quotes"),
    Rule("fractions.gcd", "math.gcd", (3, 5), "it takes only integers, and is never negative", likely=True),
    Rule("time.clock", "time.perf_counter", (3, 3), "on Unix `clock` measured processor time", likely=True),
    Rule("sys.getcheckinterval", "sys.getswitchinterval", (3, 2), "it counts seconds, not instructions"),
    Rule("asyncio.Task.all_tasks", "asyncio.all_tasks", (3, 7), "it leaves out finished tasks"),
    Rule("asyncio.Task.current_task", "asyncio.current_task", (3, 7), "it needs a running loop", likely=True),
    Rule("re._pattern_type", "re.Pattern", (3, 7)),
    Rule("unittest._TextTestResult", "unittest.TextTestResult", (2, 7)),
    Rule("unittest.makeSuite(case)", "unittest.defaultTestLoader.loadTestsFromTestCase(case)", (2, 7)),
    Rule("unittest.makeSuite(case, 'test')", "unittest.defaultTestLoader.loadTestsFromTestCase(case)", (2, 7)),
    Rule("unittest.findTestCases(module)", "unittest.defaultTestLoader.loadTestsFromModule(module)", (2, 7)),
    Rule("plistlib.readPlistFromBytes", "plistlib.loads", (3, 4)),
    Rule("plistlib.writePlistToBytes", "plistlib.dumps", (3, 4)),
    Rule("distutils.spawn.find_executable(executable)", "shutil.which(executable)", (3, 3)),
    Rule("distutils.version.LooseVersion", "packaging.version.Version", caveat=_PEP_440),
    Rule("distutils.version.StrictVersion", "packaging.version.Version", caveat=_PEP_440),
    Rule("pkg_resources.get_distribution(name).version", "importlib.metadata.version(name)", (3, 8)),
    Rule("pkg_resources.DistributionNotFound", "importlib.metadata.PackageNotFoundError", (3, 8)),
    Rule(
        "pkg_resources.iter_entry_points(group)",
        "importlib.metadata.entry_points(group=group)",
        (3, 10),
        "its entry points have `module` and `attr`, not `module_name` and `attrs`",
        likely=True,
    ),
    *(
        Rule(
            f"pkg_resources.resource_{old}(package, name)",
            new.format("importlib.resources.files(package).joinpath(name)"),
            (3, 9),
            "before Python 3.12 it takes only packages, and it does not unpack zipped ones",
            likely=True,
        )
        for old, new in (("filename", "str({})"), ("string", "{}.read_bytes()"), ("stream", "{}.open('rb')"))
    ),
)

PYTHON_2 = (
    *renames(
        """
        builtins.xrange range
        builtins.unicode str
        builtins.basestring str
        builtins.long int
        builtins.unichr chr
        builtins.raw_input input
        builtins.StandardError Exception
        __builtin__ builtins
        ConfigParser.SafeConfigParser configparser.ConfigParser
        ConfigParser configparser
        cPickle pickle
        copy_reg copyreg
        Queue queue
        SocketServer socketserver
        httplib http.client
        cookielib http.cookiejar
        Cookie http.cookies
        htmlentitydefs html.entities
        HTMLParser html.parser
        BaseHTTPServer http.server
        SimpleHTTPServer http.server
        xmlrpclib xmlrpc.client
        Tkinter tkinter
        urlparse urllib.parse
        UserDict.UserDict collections.UserDict
        UserDict.IterableUserDict collections.UserDict
        UserList.UserList collections.UserList
        UserString.UserString collections.UserString
        itertools.izip zip
        itertools.imap map
        itertools.ifilter filter
        itertools.izip_longest itertools.zip_longest
        itertools.ifilterfalse itertools.filterfalse
        os.getcwdu os.getcwd
        string.letters string.ascii_letters
        string.lowercase string.ascii_lowercase
        string.uppercase string.ascii_uppercase
        sys.maxint sys.maxsize
        types.StringType str
        types.UnicodeType str
        types.IntType int
        types.LongType int
        types.FloatType float
        types.BooleanType bool
        types.ListType list
        types.TupleType tuple
        types.DictType dict
        types.TypeType type
        """
    ),
    Rule("builtins.cmp(a, b)", "(a > b) - (a < b)", (2, 0)),
    Rule("builtins.file(name, *rest)", "open(name, *rest)", (2, 0), "`file` may be a missing variable", likely=True),
    *(
        Rule(f"{module}.StringIO", "io.StringIO", caveat="bytes need `io.BytesIO`", likely=True)
        for module in ("StringIO", "cStringIO")
    ),
    Rule("UserDict.DictMixin", "collections.abc.MutableMapping", (3, 3), "it needs `__iter__` and `__len__`"),
)

NEW_MODULES = {
    "urllib": ("urllib.parse", "urllib.request"),
    "urllib2": ("urllib.error", "urllib.parse", "urllib.request"),
    "typing.io": ("typing",),
    "typing.re": ("typing",),
    "importlib.abc": ("importlib.resources.abc",),
}
"""The modules that an old module's names moved to. The project's interpreter says which has which."""

_BACKPORTED = (
    "aifc asynchat asyncore audioop cgi cgitb chunk crypt imghdr mailcap nntplib pipes smtpd sndhdr sunau telnetlib uu "
    "xdrlib"
)
ADVICE = {
    **{
        module: Advice("Port this code, or depend on a maintained copy of the module (see PEP 594).", installable=True)
        for module in _BACKPORTED.split()
    },
    "imp": Advice("Port this code to `importlib`: Python 3.12's release notes have a recipe for each function."),
    "distutils": Advice("Port this code (see PEP 632), or depend on setuptools, which has a copy.", installable=True),
    "pkg_resources": Advice(
        "Port this code to `importlib.metadata` and `importlib.resources`, or pin `setuptools<81`.", installable=True
    ),
    "lib2to3": Advice("Port this code to another parser, such as LibCST or parso.", installable=True),
    "inspect.getargspec": Advice("Use `inspect.signature`."),
    "inspect.formatargspec": Advice("Use `str(inspect.signature(...))`."),
    "inspect.ArgSpec": Advice("Use `inspect.FullArgSpec`, which has seven fields and `varkw` for `keywords`."),
    "asyncio.coroutine": Advice("Make the function `async def`, and turn each `yield from` into `await`."),
    "ssl.wrap_socket": Advice("Make an `ssl.SSLContext`, choose what it verifies, and call its `wrap_socket`."),
    "ssl.match_hostname": Advice("Set `check_hostname` on the `ssl.SSLContext`."),
    "platform.linux_distribution": Advice("Use `platform.freedesktop_os_release`, or the `distro` package."),
    "platform.dist": Advice("Use `platform.freedesktop_os_release`, or the `distro` package."),
    "sys.setdefaultencoding": Advice("Remove the call: Python 3 always uses UTF-8 here."),
    "builtins.execfile": Advice("Use `runpy.run_path`, or `exec` the file's text."),
    **{
        f"ast.{node}": Advice("Use `ast.Constant`, and test the type of its `value`.")
        for node in ("Num", "Str", "Bytes", "NameConstant", "Ellipsis")
    },
}
