package weft.cli.copy;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Recovers the bytes of paths on the command line, which the JVM has replaced where the locale cannot decode them. */
final class RawArguments {
    private static final Charset LOCALE = Charset.forName(System.getProperty("sun.jnu.encoding"));

    private RawArguments() {}

    /** The arguments must be in the command line's order, since several may have been replaced by the same text. */
    static List<RawPath> pathsOf(List<String> arguments) throws IOException {
        var paths = new ArrayList<RawPath>();
        List<RawPath> words = null;
        int next = 0;
        for (String argument : arguments) {
            if (argument.indexOf('\uFFFD') < 0) {
                paths.add(RawPath.of(argument.getBytes(LOCALE)));
                continue;
            }
            if (words == null) {
                words = commandLine();
            }
            while (next < words.size() && !new String(words.get(next).bytes(), LOCALE).equals(argument)) {
                next++;
            }
            if (next == words.size()) {
                throw new IOException("this locale cannot spell " + argument + "; set LC_ALL=C.UTF-8");
            }
            paths.add(words.get(next++));
        }
        return paths;
    }

    private static List<RawPath> commandLine() throws IOException {
        try (var words = new FileInputStream("/proc/self/cmdline")) {
            return Stream.of(RawPath.of(words.readAllBytes()).text().split("\0", -1))
                    .map(word -> new RawPath(word.replaceFirst("^--into=", "")))
                    .toList();
        }
    }
}
