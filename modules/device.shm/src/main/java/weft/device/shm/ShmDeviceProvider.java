package weft.device.shm;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Finding;
import weft.device.Host;
import weft.device.Setting;
import weft.device.Settings;
import weft.device.internal.SystemHost;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.system.ControlFiles;
import weft.device.shm.system.SocketNames;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/** Offers the {@code shm} device. */
public final class ShmDeviceProvider implements DeviceProvider {
    static final String NAME = "shm";

    private static final Setting<String> DIRECTORY = Setting.of(
            "shm.directory",
            "",
            text -> text,
            "A directory for the sockets at which peers meet, for containers that share no network namespace.");
    private static final Setting<Duration> HANDSHAKE_TIME = Setting.ofDuration(
            "shm.handshake_time",
            "10s",
            "How long a silent caller, or a queue pair that has not connected, is awaited.");

    /** What the longest socket name leaves for the directory. */
    private static final int LONGEST_DIRECTORY = UnixSockets.LONGEST_NAME - 40;

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(DIRECTORY, AllowedUsers.SETTING, AllowedUsers.SHM_SETTING, HANDSHAKE_TIME);
    }

    @Override
    public List<Finding> diagnose(Settings settings) {
        Finding obstacle = findObstacle(settings);
        if (obstacle != null) {
            return List.of(obstacle);
        }
        try {
            Linux.close(ShmChannel.createFile());
            Linux.close(UnixSockets.open(UnixSockets.Type.PACKETS));
            return warnings(settings);
        } catch (SystemCallException e) {
            return List.of(new Finding(
                    true,
                    String.valueOf(e.getMessage()),
                    "allow memfd_create and Unix sockets in the sandbox, and check ulimit -n"));
        }
    }

    /** With a directory, the peers may share no network, so a provider's control sockets go into the directory too. */
    @Override
    public Host openHost(Settings settings) {
        Path directory = directory(settings);
        return directory != null && findObstacle(settings) == null
                ? new SystemHost(new ControlFiles(directory))
                : Host.system();
    }

    @Override
    public Device open(Host host, Settings settings) throws DeviceException {
        Finding obstacle = findObstacle(settings);
        if (obstacle != null) {
            throw new DeviceException(Fault.UNAVAILABLE, obstacle.problem() + "; " + obstacle.fix());
        }
        AllowedUsers users = settings.get(AllowedUsers.SETTING);
        SocketNames names = new SocketNames(directory(settings), users.allowsOthers());
        return new ShmDevice(new ShmSockets(host, names, users, settings.get(HANDSHAKE_TIME)));
    }

    private static List<Finding> warnings(Settings settings) throws SystemCallException {
        List<Finding> found = new ArrayList<>();
        if (!UnixSockets.identifiesPeers()
                && !settings.get(AllowedUsers.SETTING).allowsAnyone()) {
            found.add(new Finding(
                    false,
                    "this kernel does not tell a peer's user, so shm is passed over",
                    "use a gVisor from 2026 or later, or set users=any if you trust every user here"));
        }
        if (!settings.get(AllowedUsers.SETTING).allows(Linux.userId())) {
            found.add(new Finding(
                    false,
                    "this user namespace shows every unmapped user as " + Linux.userId()
                            + ", like this process, so no peer counts as the same user",
                    "run under another id, or set users=any and let the permissions of shm.directory keep others out"));
        }
        Path directory = directory(settings);
        if (directory != null && !Files.isWritable(directory)) {
            found.add(new Finding(
                    false,
                    "this user cannot write to shm.directory " + directory
                            + ", so it can listen nowhere, and connect only with rsocket and o2ib",
                    "mount it writable, and give this user or its group write permission"));
        }
        if (directory == null && hasNoNetwork()) {
            found.add(
                    new Finding(
                            false,
                            "this network namespace has only loopback, and shm reaches no process outside it",
                            "for other containers, join their network namespace, or set shm.directory to a directory that all mount"));
        }
        return List.copyOf(found);
    }

    private static boolean hasNoNetwork() {
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .allMatch(InetAddress::isLoopbackAddress);
        } catch (SocketException _) {
            return true; // Not even loopback is up.
        }
    }

    /** Returns what keeps the device from opening, or null. Links no native code. */
    private static @Nullable Finding findObstacle(Settings settings) {
        if (!Linux.isSupported()) {
            return new Finding(true, "shm needs Linux on x86-64 or AArch64", "use the tcp device");
        }
        Path directory = directory(settings);
        if (directory != null && !Files.isDirectory(directory)) {
            return new Finding(true, "shm.directory " + directory + " is not a directory", "mkdir -p " + directory);
        }
        if (directory != null && directory.toString().length() > LONGEST_DIRECTORY) {
            return new Finding(
                    true,
                    "shm.directory " + directory + " is too long for the names of sockets",
                    "use a path of at most " + LONGEST_DIRECTORY + " characters");
        }
        return null;
    }

    private static @Nullable Path directory(Settings settings) {
        String text = settings.get(DIRECTORY);
        return text.isEmpty() ? null : Path.of(text).toAbsolutePath();
    }
}
