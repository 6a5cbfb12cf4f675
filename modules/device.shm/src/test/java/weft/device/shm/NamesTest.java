package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import weft.device.AllowedUsers;
import weft.device.ConnectionListener;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Settings;
import weft.device.shm.system.SocketNames;
import weft.linux.Linux;

@EnabledOnOs(OS.LINUX)
class NamesTest {
    @Test
    void addressesConflictAsWithTcp(@TempDir Path directory) throws Exception {
        for (String setting : List.of("", directory.toString())) {
            try (Node node = new Node(Map.of("shm.directory", setting))) {
                ConnectionListener first = node.listen("127.0.0.2", 0);
                int port = first.address().getPort();
                ConnectionListener second = node.listen("::1", port);
                assertInUse(node, "127.0.0.2", port);
                first.close();
                assertInUse(node, "0.0.0.0", port);
                assertTrue(Node.next(node.request(port).events).startsWith("NO_LISTENER"));
                second.close();
                node.listen("::", port);
                assertInUse(node, "0.0.0.0", port);
                assertInUse(node, "127.0.0.1", port);
                node.request(port);
                assertEquals(
                        new InetSocketAddress(Node.LOOPBACK, port),
                        node.accept().id.localAddress());
            }
        }
        try (Stream<Path> left = Files.list(directory)) {
            assertEquals(List.of(), left.toList());
        }
    }

    @Test
    void anUnusableDirectoryIsExplained(@TempDir Path directory) {
        Settings settings =
                Settings.of(Map.of("shm.directory", directory.resolve("missing").toString()));
        assertTrue(new ShmDeviceProvider().diagnose(settings).getFirst().fix().startsWith("mkdir -p "));
        assertEquals(
                List.of(),
                new ShmDeviceProvider().diagnose(Settings.of(Map.of("shm.directory", directory.toString()))));
    }

    @Test
    void aLinkInASocketsPlaceOpensNoOtherFile(@TempDir Path directory) throws Exception {
        Path secret = Files.createFile(directory.resolve("secret"), PosixFilePermissions.asFileAttribute(Set.of()));
        SocketNames names = new SocketNames(directory, true);
        SocketNames.Bound reserved = names.reserve("socket");
        Files.createSymbolicLink(reserved.file(), secret);
        names.share(reserved);
        reserved.close();
        assertEquals(Set.of(), Files.getPosixFilePermissions(secret));
    }

    @Test
    void controlSocketsMeetInTheDirectoryAndStillOnTcp(@TempDir Path directory) throws Exception {
        Settings settings = Settings.of(Map.of("shm.directory", directory.toString()));
        try (Host host = new ShmDeviceProvider().openHost(settings);
                Host plain = Host.system();
                ControlListener listener = host.listen(new InetSocketAddress(0), () -> {})) {
            listener.pause(true);
            var address =
                    new InetSocketAddress(Node.LOOPBACK, listener.address().getPort());
            try (ControlSocket caller = host.connect(address);
                    ControlSocket called = listener.accept()) {
                assertEquals(new InetSocketAddress(Node.LOOPBACK, 0), called.remoteAddress());
                assertEquals(caller.localAddress(), called.remoteAddress());
                assertEquals(address, called.localAddress());
                assertEquals(3, caller.write(ByteBuffer.allocate(3)));
                assertEquals(3, called.read(ByteBuffer.allocate(8)));
            }
            try (ControlSocket caller = plain.connect(address)) {
                while (!caller.finishConnect()) {
                    Thread.sleep(1);
                }
            }
        }
        try (Stream<Path> left = Files.list(directory)) {
            assertEquals(List.of(), left.toList());
        }
    }

    @Test
    void usersAreNamedByNumber() {
        int stranger = Linux.userId() + 1;
        assertFalse(AllowedUsers.parse("same").allows(stranger));
        assertTrue(AllowedUsers.parse("any").allows(stranger));
        assertTrue(AllowedUsers.parse("4000000000, " + stranger).allows(stranger));
        assertThrows(IllegalArgumentException.class, () -> AllowedUsers.parse("root"));
    }

    private static void assertInUse(Node node, String address, int port) {
        assertEquals(
                Fault.ADDRESS_IN_USE,
                assertThrows(DeviceException.class, () -> node.listen(address, port))
                        .fault());
    }
}
