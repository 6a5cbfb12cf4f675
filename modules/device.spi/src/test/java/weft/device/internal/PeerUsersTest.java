package weft.device.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import weft.device.AllowedUsers;
import weft.device.PeerUser;

class PeerUsersTest {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    private static final InetSocketAddress OWN = new InetSocketAddress(LOOPBACK, 1);
    private static final InetSocketAddress PEER = new InetSocketAddress(LOOPBACK, 2);

    private final Queue<Runnable> tasks = new ArrayDeque<>();

    @TempDir
    Path directory;

    @Test
    @EnabledOnOs(OS.LINUX)
    void theKernelNamesARealPeerUntilItHasClosed() throws IOException {
        PeerUser self = new PeerUser.Known(AllowedUsers.SAME.own());
        Path real = ProcSocketTable.DIRECTORY;
        try (ServerSocket listener = new ServerSocket(0, 1, LOOPBACK)) {
            InetSocketAddress server = new InetSocketAddress(LOOPBACK, listener.getLocalPort());
            InetSocketAddress client;
            try (Socket caller = new Socket(LOOPBACK, server.getPort())) {
                client = new InetSocketAddress(LOOPBACK, caller.getLocalPort());
                assertEquals(self, find(real, client, server, true));
                assertEquals(self, find(real, server, client, false));
            }
            assertInstanceOf(PeerUser.Unknown.class, find(real, server, client, false));
        }
    }

    @Test
    void aSocketThatIsNotYetAcceptedIsItsListeners() throws IOException {
        write("tcp", row("0100007F:0002 0100007F:0001 01", 0, 0), row("00000000:0002 00000000:0000 0A", 7, 99));
        write("tcp6", row("0".repeat(32) + ":0002 " + "0".repeat(32) + ":0000 0A", 8, 98));
        assertEquals(new PeerUser.Known(7), find(directory, OWN, PEER, true));
    }

    @Test
    void aClosedSocketIsNeitherRootsNorAListeners() throws IOException {
        write("tcp", row("0100007F:0002 0100007F:0001 05", 0, 0), row("0100007F:0002 00000000:0000 0A", 0, 99));
        for (boolean dialled : List.of(true, false)) {
            assertFalse(AllowedUsers.parse("0").allows(find(directory, OWN, PEER, dialled)));
        }
    }

    @Test
    void aCallerThatHasLeftNoRowIsNotTakenForAnotherHost() throws IOException {
        write("tcp", row("0100007F:0002 00000000:0000 0A", 0, 99));
        assertInstanceOf(PeerUser.Unknown.class, find(directory, OWN, PEER, false));
    }

    @Test
    void aMappedAddressIsThePlainOne() throws IOException {
        String mapped = "0000000000000000FFFF00000100007F";
        write("tcp");
        write("tcp6", row(mapped + ":0002 " + mapped + ":0001 01", 4_000_000_000L, 99));
        assertEquals(new PeerUser.Known((int) 4_000_000_000L), find(directory, OWN, PEER, false));
    }

    @Test
    void aTableThatCannotBeReadAllowsNobody() throws IOException {
        write("tcp", "nonsense");
        assertInstanceOf(PeerUser.Unknown.class, find(directory, OWN, PEER, false));
    }

    @Test
    void anotherHostOrSystemIsElsewhere() throws IOException {
        assertEquals(new PeerUser.Elsewhere(), find(directory, OWN, PEER, false));
        write("tcp");
        InetSocketAddress far = new InetSocketAddress(InetAddress.ofLiteral("203.0.113.77"), 2);
        assertEquals(new PeerUser.Elsewhere(), find(directory, OWN, far, false));
    }

    @Test
    void aStormSharesOneReading() throws IOException {
        int count = 2000;
        write(
                "tcp",
                IntStream.range(0, count)
                        .mapToObj(i -> row("0100007F:%04X 0100007F:0001 01".formatted(2 + i), 7, 99))
                        .toArray(String[]::new));
        PeerUsers users = new PeerUsers((_, task) -> tasks.add(task), directory, null);
        List<PeerUser> answers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            assertNull(users.find(OWN, new InetSocketAddress(LOOPBACK, 2 + i), false, answers::add));
        }
        tasks.remove().run();
        write("tcp"); // A second reading would find nobody.
        runTasks();
        assertEquals(Collections.nCopies(count, new PeerUser.Known(7)), answers);
    }

    private PeerUser find(Path tables, InetSocketAddress own, InetSocketAddress peer, boolean dialled) {
        List<PeerUser> later = new ArrayList<>();
        PeerUser now = new PeerUsers((_, task) -> tasks.add(task), tables, null).find(own, peer, dialled, later::add);
        runTasks();
        assertEquals(now == null ? 1 : 0, later.size());
        return now != null ? now : later.getFirst();
    }

    private void runTasks() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    private static String row(String endsAndState, long user, int inode) {
        return "   0: " + endsAndState + " 00000000:00000000 00:00000000 00000000 " + user + "   0 " + inode + " 1";
    }

    private void write(String file, String... rows) throws IOException {
        Files.writeString(directory.resolve(file), "headings\n" + String.join("\n", rows));
    }
}
