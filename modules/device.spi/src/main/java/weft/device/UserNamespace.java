package weft.device;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The user ids that this process sees. A user namespace shows everybody whom it does not map under a single id. */
final class UserNamespace {
    static final int NO_USER = -1;
    private static final int USUAL_OVERFLOW = 65534;
    private static final int OWN = readOwnUser();
    private static final int OVERFLOW = readOverflow();
    private static final boolean MAPS_EVERYONE = mapsEveryone();

    private UserNamespace() {}

    /** The effective user id; or, on a system that does not show it, an id that no user has. */
    static int ownUser() {
        return OWN;
    }

    /** Whether this id may stand for any number of users here. */
    static boolean isUnmapped(int user) {
        return user == NO_USER || (user == OVERFLOW && !MAPS_EVERYONE);
    }

    private static int readOwnUser() {
        try {
            for (String line : lines("/proc/self/status")) {
                if (line.startsWith("Uid:")) {
                    return Integer.parseUnsignedInt(line.split("\\s+", -1)[2]);
                }
            }
            return NO_USER;
        } catch (IOException | RuntimeException _) {
            return NO_USER;
        }
    }

    private static int readOverflow() {
        try {
            return Integer.parseInt(lines("/proc/sys/kernel/overflowuid").getFirst());
        } catch (IOException | RuntimeException _) {
            return USUAL_OVERFLOW;
        }
    }

    private static boolean mapsEveryone() {
        try {
            long mapped = 0;
            for (String range : lines("/proc/self/uid_map")) {
                mapped += Long.parseLong(range.substring(range.lastIndexOf(' ') + 1));
            }
            return mapped == Integer.toUnsignedLong(-1);
        } catch (IOException | RuntimeException _) {
            // A kernel without user namespaces has no such file. Any other failure leaves it in doubt.
            return Files.exists(Path.of("/proc/self/status")) && Files.notExists(Path.of("/proc/self/uid_map"));
        }
    }

    private static List<String> lines(String file) throws IOException {
        return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1);
    }
}
