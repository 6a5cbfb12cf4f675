package weft.sockets.route;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.device.Settings;
import weft.sockets.link.Deadline;
import weft.sockets.link.Route;

/** Chooses a device for a peer and a server port. Both ends of a connection apply their own rules. Thread-safe. */
final class Rules {
    static final String SHM = "shm";
    static final String VERBS = "verbs";

    private static final long ADDRESSES_LAST_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final List<Rule> include;
    private final List<Rule> exclude;
    private final String device;
    private volatile OwnAddresses own = new OwnAddresses(Set.of(), Deadline.after(0));

    /** A device to try, or none; and why. */
    record Choice(@Nullable String device, String reason) {}

    private record OwnAddresses(Set<InetAddress> all, Deadline stale) {}

    Rules(Settings settings) {
        include = settings.get(SocketSettings.INCLUDE);
        exclude = settings.get(SocketSettings.EXCLUDE);
        device = settings.get(SocketSettings.DEVICE);
    }

    Choice choose(InetAddress peer, int serverPort) {
        return choose(peer, isLocal(peer), serverPort);
    }

    /** The kernel reaches an address of this host from that same address, so the interfaces need not be listed. */
    Choice choose(Route route) {
        InetAddress peer = route.remote().getAddress();
        boolean local = peer.isLoopbackAddress() || peer.equals(route.local().getAddress());
        return choose(peer, local, route.server().getPort());
    }

    private Choice choose(InetAddress peer, boolean local, int serverPort) {
        if (covers(exclude, peer, local, serverPort)) {
            return new Choice(null, "sockets.exclude names it");
        }
        if (!covers(include, peer, local, serverPort)) {
            return new Choice(null, "sockets.include does not name it");
        }
        if (!local && device.equals(SHM)) {
            return new Choice(null, "the peer is on another host, and sockets.device is shm");
        }
        // Any user may listen on a free RDMA port, so a peer on this host is never tried there unasked.
        return new Choice(local && !device.equals(VERBS) ? SHM : VERBS, "both ends run on Weft");
    }

    /** The devices on which some peer could be let in to a port. */
    List<String> devicesFor(int port) {
        boolean local = false;
        boolean remote = false;
        for (Rule rule : include) {
            local |= rule.coversPort(port);
            remote |= rule.coversPort(port) && rule.reachesOtherHosts();
        }
        for (Rule ban : exclude) {
            if (ban.network() == null && ban.coversPort(port)) {
                local = false;
                remote &= ban.localOnly();
            }
        }
        List<String> devices = new ArrayList<>();
        if (local && !device.equals(VERBS)) {
            devices.add(SHM);
        }
        if (device.equals(VERBS) ? local || remote : remote && !device.equals(SHM)) {
            devices.add(VERBS);
        }
        return devices;
    }

    private static boolean covers(List<Rule> rules, InetAddress peer, boolean local, int port) {
        for (Rule rule : rules) {
            if (rule.covers(peer, local, port)) {
                return true;
            }
        }
        return false;
    }

    private boolean isLocal(InetAddress address) {
        if (address.isLoopbackAddress()) {
            return true;
        }
        OwnAddresses known = own;
        if (known.stale().hasPassed()) {
            known = new OwnAddresses(listOwnAddresses(), Deadline.after(ADDRESSES_LAST_NANOS));
            own = known;
        }
        return known.all().contains(address);
    }

    private static Set<InetAddress> listOwnAddresses() {
        try {
            // A link-local address is this host's on one link and perhaps another's on the next.
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLinkLocalAddress())
                    .collect(Collectors.toUnmodifiableSet());
        } catch (SocketException noInterfaces) {
            return Set.of();
        }
    }
}
