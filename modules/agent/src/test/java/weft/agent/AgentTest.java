package weft.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentTest {
    @TempDir
    Path folder;

    /** Uses the JDK's classes alone. The agent's log tells which way each connection went. */
    static final class Program {
        public static void main(String[] args) throws Exception {
            InetAddress host = InetAddress.getLoopbackAddress();
            try (ServerSocket listener = new ServerSocket(0, 0, host);
                    SocketChannel client = SocketChannel.open(listener.getLocalSocketAddress());
                    Socket server = listener.accept();
                    AsynchronousSocketChannel asynchronous = AsynchronousSocketChannel.open()) {
                client.write(ByteBuffer.allocate(3));
                server.getInputStream().skipNBytes(3);
                asynchronous.connect(listener.getLocalSocketAddress()).get();
                listener.accept().close();

                System.setProperty("socksProxyHost", host.getHostAddress());
                System.setProperty("socksProxyPort", args[0]);
                System.setProperty("socksNonProxyHosts", "");
                try (Socket direct = new Socket(Proxy.NO_PROXY);
                        Socket proxied = new Socket()) {
                    direct.connect(listener.getLocalSocketAddress());
                    proxied.connect(InetSocketAddress.createUnresolved("behind.invalid", 7));
                    System.out.println(
                            "through the proxy: " + proxied.getInputStream().read());
                }
            }
            System.out.println(
                    "sees internals: " + Object.class.getModule().isExported("sun.nio.ch", Program.class.getModule()));
        }
    }

    /** Grants one SOCKS 5 request, sends one byte, and returns the name that was asked for. */
    private static String serveSocks(ServerSocket proxy) throws IOException {
        try (Socket client = proxy.accept()) {
            DataInputStream in = new DataInputStream(client.getInputStream());
            in.skipNBytes(1);
            in.skipNBytes(in.readByte());
            client.getOutputStream().write(new byte[] {5, 0});
            in.skipNBytes(4);
            String name = new String(in.readNBytes(in.readByte()), StandardCharsets.US_ASCII) + ":" + in.readShort();
            client.getOutputStream().write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0, 42});
            return name;
        }
    }

    @Test
    void replacesTheDefaultSocketsAndNothingElse() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
                Guest guest =
                        new Guest(folder, Program.class, "-Dweft.sockets.verbose=true", "" + proxy.getLocalPort())) {
            proxy.setSoTimeout(30_000);
            assertThat(serveSocks(proxy)).isEqualTo("behind.invalid:7");
            assertThat(guest.readLine()).isEqualTo("through the proxy: 42");
            assertThat(guest.readLine()).isEqualTo("sees internals: false");
            assertThat(guest.awaitExit()).isZero();
            assertThat(guest.errors().lines()).allMatch(line -> line.startsWith("weft: "));
            assertThat(guest.errors())
                    .contains("on kernel: sent 3 bytes, received 0", "on kernel: sent 0 bytes, received 3")
                    .contains("on kernel: the client has not moved it to Weft")
                    .containsOnlyOnce(":" + proxy.getLocalPort() + " on kernel: it has not been busy");
        }
    }

    @Test
    void aMalformedSettingStopsTheJvmWithOneLine() throws Exception {
        try (Guest guest = new Guest(folder, Program.class, "-Dweft.sockets.include=nonsense")) {
            assertThat(guest.awaitExit()).isEqualTo(2);
            assertThat(guest.errors()).hasLineCount(1).contains("sockets.include", "is not a rule");
        }
    }
}
