package weft.sockets.route;

import java.time.Duration;
import java.util.List;
import weft.device.Setting;

/** The settings of Weft's sockets. */
public final class SocketSettings {
    /** See its help. */
    public static final Setting<List<Rule>> INCLUDE = Setting.of(
            "sockets.include", "local", Rule::parseList, "The peers and server ports whose connections may use Weft.");

    /** See its help. */
    public static final Setting<List<Rule>> EXCLUDE =
            Setting.of("sockets.exclude", "none", Rule::parseList, "The peers and server ports that stay on TCP.");

    /** See its help. */
    public static final Setting<String> DEVICE = Setting.of(
            "sockets.device",
            "auto",
            SocketSettings::device,
            "The device for sockets: shm, verbs, or auto for shm on this host and verbs to others.");

    /** See its help. */
    public static final Setting<Boolean> REQUIRE = Setting.ofBoolean(
            "sockets.require", false, "Whether included sockets are on Weft from their first byte, or else fail.");

    /** See its help. */
    public static final Setting<Boolean> VERBOSE = Setting.ofBoolean(
            "sockets.verbose", false, "Whether to tell on standard error which way each connection goes, and why.");

    /** See its help. */
    public static final Setting<Boolean> CHILDREN = Setting.ofBoolean(
            "sockets.children", false, "Whether the JVMs that the program starts get the agent and its settings too.");

    /** See its help. */
    public static final Setting<Duration> CONNECT_TIMEOUT = Setting.ofDuration(
            "sockets.connect_timeout",
            "5s",
            "How long a move to Weft waits for the peer before the connection stays on TCP.");

    /** See its help. */
    public static final Setting<Duration> EXIT_TIMEOUT = Setting.ofDuration(
            "sockets.exit_timeout",
            "30s",
            "How long an exiting process waits for its adapter to deliver what was written on verbs.");

    /** See its help. */
    public static final Setting<Integer> POLLING_TIME = Setting.ofInt(
            "sockets.polling_time",
            250,
            0,
            1_000_000,
            "The most microseconds that a read or a select spins before it sleeps.");

    /** Every setting. */
    public static final List<Setting<?>> ALL =
            List.of(INCLUDE, EXCLUDE, DEVICE, REQUIRE, VERBOSE, CHILDREN, POLLING_TIME, CONNECT_TIMEOUT, EXIT_TIMEOUT);

    private SocketSettings() {}

    private static String device(String text) {
        if (!List.of("auto", Rules.SHM, Rules.VERBS).contains(text)) {
            throw new IllegalArgumentException("expected auto, shm or verbs");
        }
        return text;
    }
}
