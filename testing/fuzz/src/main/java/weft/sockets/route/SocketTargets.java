package weft.sockets.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weft.fuzz.Oracles.require;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;
import weft.fuzz.FuzzTarget;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketGreeting.Purpose;

/** The rules that choose a socket's way, and the greeting by which two sockets know each other. */
public final class SocketTargets {
    private static final List<InetAddress> PEERS = Stream.of("10.0.0.1", "10.0.1.1", "127.0.0.1", "fd00::1", "::1")
            .map(InetAddress::ofLiteral)
            .toList();

    private SocketTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        return List.of(
                FuzzTarget.codec(
                        "sockets.greeting",
                        SocketGreeting::parse,
                        SocketGreeting::toBytes,
                        List.of(
                                new SocketGreeting(true, Purpose.LATE, 40_000, 80, 0x7f000001),
                                new SocketGreeting(false, Purpose.EARLY, 1, 65_535, -1))),
                FuzzTarget.decoder(
                                "sockets.rules",
                                FuzzTarget.texts("none", "local:80, *:1-9", "10.0.0.0/24:9092,[fd00::]/8"),
                                SocketTargets::readRules)
                        .refusingWith(IllegalArgumentException.class));
    }

    private static boolean readRules(byte[] input) {
        for (Rule rule : Rule.parseList(new String(input, UTF_8))) {
            require(
                    0 <= rule.firstPort() && rule.firstPort() <= rule.lastPort() && rule.lastPort() < 65_536,
                    "ports",
                    rule);
            InetAddress network = rule.network();
            if (network != null) {
                for (InetAddress peer : PEERS) {
                    boolean inside = prefix(peer, rule.bits()).equals(prefix(network, rule.bits()));
                    require(rule.covers(peer, false, rule.lastPort()) == inside, inside + " for " + peer, rule);
                }
            }
        }
        return true;
    }

    /** The leading bits, and the length that tells the family. */
    private static List<?> prefix(InetAddress address, int bits) {
        byte[] bytes = address.getAddress();
        return List.of(bytes.length, new BigInteger(1, bytes).shiftRight(bytes.length * Byte.SIZE - bits));
    }
}
