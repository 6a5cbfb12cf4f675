package weft.sockets.route;

import java.net.InetAddress;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code PEERS[:PORT[-PORT]]}, where {@code PEERS} is {@code local}, {@code *} or {@code ADDRESS[/BITS]}.
 *
 * @param network null for {@code local} and {@code *}
 * @param localOnly whether it is {@code local}
 */
public record Rule(@Nullable InetAddress network, int bits, boolean localOnly, int firstPort, int lastPort) {
    private static final int LAST_PORT = 65535;
    private static final Pattern SYNTAX = Pattern.compile(
            "(?:(local|\\*)|(\\d+(?:\\.\\d+){3}|\\[[^]]+])(?:/(\\d{1,3}))?)(?::(\\d{1,5})(?:-(\\d{1,5}))?)?");

    /** Reads rules with commas between them, or {@code none}. */
    static List<Rule> parseList(String text) {
        return text.equals("none")
                ? List.of()
                : Stream.of(text.split(",", -1))
                        .map(String::strip)
                        .map(Rule::parse)
                        .toList();
    }

    private static Rule parse(String text) {
        Matcher parts = SYNTAX.matcher(text);
        if (!parts.matches()) {
            throw malformed(
                    text, "write local, * or ADDRESS[/BITS], then perhaps :PORT or :PORT-PORT, as in 10.0.0.0/24:9092");
        }
        InetAddress network = parts.group(2) == null ? null : InetAddress.ofLiteral(parts.group(2));
        int width = network == null ? 0 : network.getAddress().length * Byte.SIZE;
        int bits = number(parts.group(3), width);
        int first = number(parts.group(4), 0);
        int last = number(parts.group(5), parts.group(4) == null ? LAST_PORT : first);
        if (bits > width) {
            throw malformed(text, "the address has only " + width + " bits");
        }
        if (first > last || last > LAST_PORT) {
            throw malformed(text, "ports run upwards, to " + LAST_PORT);
        }
        return new Rule(network, bits, "local".equals(parts.group(1)), first, last);
    }

    private static int number(@Nullable String digits, int otherwise) {
        return digits == null ? otherwise : Integer.parseInt(digits);
    }

    private static IllegalArgumentException malformed(String text, String remedy) {
        return new IllegalArgumentException("\"" + text + "\" is not a rule: " + remedy);
    }

    boolean coversPort(int port) {
        return port >= firstPort && port <= lastPort;
    }

    boolean covers(InetAddress peer, boolean peerIsLocal, int port) {
        return coversPort(port) && (network == null ? peerIsLocal || !localOnly : contains(network, peer));
    }

    /** Whether any peer on another host could be meant. */
    boolean reachesOtherHosts() {
        return !localOnly && (network == null || !network.isLoopbackAddress());
    }

    private boolean contains(InetAddress base, InetAddress peer) {
        byte[] wanted = base.getAddress();
        byte[] actual = peer.getAddress();
        if (wanted.length != actual.length) {
            return false;
        }
        for (int bit = 0; bit < bits; bit++) {
            if (((wanted[bit / Byte.SIZE] ^ actual[bit / Byte.SIZE]) & (0x80 >> (bit % Byte.SIZE))) != 0) {
                return false;
            }
        }
        return true;
    }
}
