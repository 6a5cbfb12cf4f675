package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.PeerUser;
import weft.device.internal.PeerUsers;
import weft.device.internal.SocketTable.Row;
import weft.linux.Linux;

class DiagSocketTableTest {
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    void aPeerIsFoundWithoutReadingTheWholeTable(String literal) throws IOException {
        InetAddress host = InetAddress.ofLiteral(literal);
        assumeTrue(NetworkInterface.getByInetAddress(host) != null, "this host lacks " + literal);
        DiagSocketTable table = new DiagSocketTable();
        PeerUsers users = new PeerUsers((_, _) -> {});
        PeerUser self = new PeerUser.Known(Linux.userId());
        try (ServerSocket listener = new ServerSocket(0, 1, host)) {
            InetSocketAddress server = new InetSocketAddress(host, listener.getLocalPort());
            InetSocketAddress client;
            try (Socket caller = new Socket(host, server.getPort())) {
                client = new InetSocketAddress(host, caller.getLocalPort());
                assertEquals(self, users.find(client, server, true, _ -> {}));
                assertEquals(self, users.find(server, client, false, _ -> {}));
            }
            Row closed = table.connection(client, server);
            assertFalse(closed != null && closed.held());
            assertNull(table.connection(server, new InetSocketAddress(host, 1)), "a listener is no connection");
        }
    }
}
