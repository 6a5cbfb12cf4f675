package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Connection;
import weft.fabric.ConnectionOptions;
import weft.fabric.FabricException;
import weft.fabric.Pem;
import weft.fabric.Reason;
import weft.fabric.Server;
import weft.fabric.Weft;

/** TLS and the other options of {@link Weft}, with certificates that openssl makes. */
@EnabledOnOs(OS.LINUX)
@Timeout(60)
class TlsTest {
    private static final ConnectionOptions PLAIN = ConnectionOptions.defaults();
    private static final Duration BRIEFLY = Duration.ofMillis(50);

    @TempDir
    static Path files;

    private final List<Runnable> cleanUp = new CopyOnWriteArrayList<>();

    private record Pair(Connection near, Connection far) {}

    @BeforeAll
    static void makeCertificates() throws Exception {
        shell(Path.of("../../testing/certificates.sh").toAbsolutePath() + " .");
    }

    @AfterEach
    void closeEverything() {
        cleanUp.forEach(Runnable::run);
    }

    @Test
    void bothDirectionsFlowAtOnceOnEachProviderAndDevice() throws Exception {
        byte[] bytes = new byte[1 << 20];
        new Random(1).nextBytes(bytes);
        for (String provider : List.of("rsocket", "scm", "o2ib")) {
            for (String device : List.of("shm", "tcp")) {
                Pair pair = pair(provider + "+" + device);
                Future<?> echo = start(() -> {
                    pair.far.input().transferTo(pair.far.output());
                    pair.far.close();
                    return true;
                });
                Future<?> writer = start(() -> {
                    var sizes = new Random(2);
                    for (int done = 0, size; done < bytes.length; done += size) {
                        size = Math.min(bytes.length - done, sizes.nextInt(1 << sizes.nextInt(19)));
                        pair.near.output().write(bytes, done, size);
                    }
                    pair.near.shutdownOutput();
                    return true;
                });
                assertThat(pair.near.input().readAllBytes()).isEqualTo(bytes);
                writer.get();
                echo.get();
                pair.near.close();
            }
        }
    }

    @Test
    void eachSideKnowsWhoTheOtherIs() throws Exception {
        Pair pair = pair("rsocket");
        assertThat(nameOfPeer(pair.near)).isEqualTo("CN=server");
        assertThat(nameOfPeer(pair.far)).isEqualTo("CN=client");
        assertThat(pair.far.tlsSession().orElseThrow().getProtocol()).isEqualTo("TLSv1.3");

        Server open = listen("rsocket", PLAIN.withTls(context("server")));
        assertThat(pair(open, PLAIN.withTls(anonymous())).far.peerCertificate()).isEmpty();
    }

    @Test
    void aRefusedClientLearnsWhyAtConnectAndCostsOnlyItself() throws Exception {
        Server server = listen("rsocket", as("server"));
        Future<Connection> accepted = start(server::accept);
        assertFails(() -> connect(server, PLAIN.withTls(anonymous())), Reason.ACCESS_DENIED, "demands a client cert");
        assertFails(() -> connect(server, as("stranger")), Reason.ACCESS_DENIED, "demands a client certificate");
        assertFails(() -> connect(server, as("expired")), Reason.ACCESS_DENIED, "refused this side's certificate");
        Connection plain = connect(server, PLAIN);
        plain.output().write("hello".getBytes(StandardCharsets.UTF_8));
        assertFails(plain.input()::read, Reason.CONNECTION_LOST, "");
        connect(server, PLAIN); // This one stalls.

        connect(server, as("client").withTimeout(Duration.ofSeconds(20)));
        assertThat(nameOfPeer(keep(accepted.get()))).isEqualTo("CN=client");
    }

    @Test
    void aClientChecksTheServersAuthorityNameAndDates() throws Exception {
        assertFails(() -> connect(echo(as("stranger")), as("client")), Reason.ACCESS_DENIED, "not from an authority");
        assertFails(() -> connect(echo(as("expired")), as("client")), Reason.ACCESS_DENIED, "has expired");
        var pinned = PLAIN.withTls(Pem.context(null, null, files.resolve("expired.pem")));
        assertFails(
                () -> connect(echo(PLAIN.withTls(context("expired"))), pinned), Reason.ACCESS_DENIED, "has expired");

        Server server = echo(as("server"));
        assertFails(
                () -> connect(server, as("client").withServerName("other.test")),
                Reason.ACCESS_DENIED,
                "is not for other.test");
        assertFails(
                () -> Weft.connect("rsocket://localhost:" + server.address().port(), as("client")),
                Reason.ACCESS_DENIED,
                "is not for localhost");
        assertThat(nameOfPeer(connect(server, as("client").withServerName("server.test"))))
                .isEqualTo("CN=server");
        assertThatIllegalArgumentException().isThrownBy(() -> connect(server, PLAIN.withServerName("server.test")));
    }

    @Test
    void aClientNeverFallsBackToClearText() throws Exception {
        Server talks = serve(PLAIN, client -> {
            client.output().write("220 hello\r\n".getBytes(StandardCharsets.UTF_8));
            client.input().readAllBytes();
        });
        assertFails(() -> connect(talks, as("client")), Reason.PROTOCOL, "speaks clear text");
        Server silent = serve(PLAIN, client -> client.input().readAllBytes());
        assertFails(
                () -> connect(silent, as("client").withTimeout(Duration.ofSeconds(1))),
                Reason.TIMED_OUT,
                "check that it uses TLS");
    }

    @Test
    void aServerDropsAStalledHandshake() throws Exception {
        Connection stalled = connect(echo(as("server").withTimeout(Duration.ofSeconds(1))), PLAIN);
        stalled.output().write(22);
        assertFails(stalled.input()::read, Reason.CONNECTION_LOST, "");
    }

    @Test
    void aServerDropsAClientThatClosesInItsHandshake() throws Exception {
        Connection client = connect(echo(as("server")), PLAIN);
        client.setTimeout(Duration.ofSeconds(10));
        client.output().write(new byte[] {21, 3, 3, 0, 2, 1, 0}); // A close-notify.
        client.shutdownOutput();
        assertFails(client.input()::readAllBytes, Reason.CONNECTION_LOST, "");
    }

    @Test
    void aRelaySeesNoTextAndCannotEndOrChangeTheStream() throws Exception {
        for (boolean cuts : List.of(true, false)) {
            Server server = listen("rsocket", as("server"));
            Future<Connection> accepted = start(server::accept);
            Connection toServer = connect(server, PLAIN);
            var seen = new ByteArrayOutputStream();
            var damage = new AtomicBoolean();
            Server relay = serve(PLAIN, client -> {
                Future<?> _ = start(() -> toServer.input().transferTo(client.output()));
                byte[] chunk = new byte[4096];
                for (int count; (count = client.input().read(chunk)) > 0; ) {
                    seen.write(chunk, 0, count);
                    chunk[count - 1] ^= (byte) (damage.get() ? 1 : 0);
                    toServer.output().write(chunk, 0, count);
                }
            });
            Connection near = connect(relay, as("client"));
            Connection far = keep(accepted.get());
            near.output().write("a secret".getBytes(StandardCharsets.UTF_8));
            assertThat(far.input().readNBytes(8)).asString().isEqualTo("a secret");
            assertThat(seen.toString(StandardCharsets.ISO_8859_1)).isNotEmpty().doesNotContain("a secret");
            if (cuts) {
                toServer.shutdownOutput();
                assertFails(far.input()::read, Reason.CONNECTION_LOST, "without a close-notify");
            } else {
                damage.set(true);
                near.output().write(1);
                assertFails(far.input()::read, Reason.PROTOCOL, "damaged");
            }
            assertThatIOException().isThrownBy(far::close);
        }
    }

    @Test
    void theJdksOwnSocketIsAPeerAndMayUpdateItsKeys() throws Exception {
        Connection toServer = connect(echo(as("server")), PLAIN);
        try (var relay = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var socket = (SSLSocket)
                        context("client").getSocketFactory().createSocket("127.0.0.1", relay.getLocalPort());
                Socket relayed = relay.accept()) {
            relayed.setTcpNoDelay(true);
            socket.setTcpNoDelay(true);
            Future<?> _ = start(() -> relayed.getInputStream().transferTo(toServer.output()));
            Future<?> _ = start(() -> toServer.input().transferTo(relayed.getOutputStream()));
            for (int i = 0; i < 50; i++) {
                socket.startHandshake(); // Each call after the first updates the keys.
                socket.getOutputStream().write(i);
                assertThat(socket.getInputStream().read()).isEqualTo(i);
            }
            socket.shutdownOutput();
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void timeOutsLoseNothingAndTheEndFollowsAFullWindow() throws Exception {
        Pair pair = pair("rsocket");
        InputStream input = pair.far.input();
        pair.far.setTimeout(BRIEFLY);
        assertFails(input::read, Reason.TIMED_OUT, "nothing moved");
        pair.far.setTimeout(Duration.ZERO);
        pair.near.output().write(new byte[] {1, 2, 3});
        while (input.available() < 3) {
            Thread.sleep(1);
        }
        assertThat(input.readNBytes(3)).containsExactly(1, 2, 3);

        pair.near.setTimeout(BRIEFLY);
        assertFails(() -> writeForEver(pair.near.output()), Reason.TIMED_OUT, "nothing moved");
        pair.near.shutdownOutput();
        assertFails(() -> pair.near.output().write(1), Reason.CLOSED, "shut");
        assertThat(input.readAllBytes()).isNotEmpty().containsOnly(0);
        pair.near.input().close();
        assertThat(pair.near.input().read()).isEqualTo(-1);
    }

    @Test
    void anAbortEndsEachWaitAndIsNoCleanEnd() throws Exception {
        Pair pair = pair("rsocket");
        Future<?> reader = start(() -> assertFails(pair.near.input()::read, Reason.CLOSED, ""));
        Future<?> writer = start(() -> assertFails(() -> writeForEver(pair.near.output()), Reason.CLOSED, ""));
        assertThat(pair.far.input().read()).isZero();
        pair.near.abort();
        reader.get();
        writer.get();
        assertFails(pair.far.input()::readAllBytes, Reason.CONNECTION_LOST, "");
    }

    @Test
    void bothSidesMayCloseAtOnce() throws Exception {
        for (String route : List.of("rsocket+shm", "rsocket+tcp", "scm+tcp", "o2ib+shm")) {
            Server server = listen(route, as("server"));
            ConnectionOptions client = as("client");
            for (int i = 0; i < 5; i++) {
                Pair pair = pair(server, client);
                Future<?> other = start(() -> {
                    pair.far.close();
                    return true;
                });
                pair.near.close();
                other.get();
                assertFails(pair.near.input()::read, Reason.CLOSED, "");
            }
        }
    }

    @Test
    void settingsReachTheFabric() throws Exception {
        Server usual = listen("rsocket+shm", PLAIN);
        Path elsewhere = Files.createDirectory(files.resolve("shm"));
        ConnectionOptions apart = PLAIN.withSetting("shm.directory", elsewhere.toString());
        assertFails(() -> connect(usual, apart), Reason.NO_LISTENER, "");
        assertThat(pair(listen("rsocket+shm", apart), apart).near.tlsSession()).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> listen("rsocket", PLAIN.withSetting("bakclog", "1")));
    }

    @Test
    void keysAreReadInEveryUsualForm() throws Exception {
        shell("""
                openssl genrsa -traditional -out pkcs1.key 2048
                openssl pkey -in pkcs1.key -out pkcs8.key
                openssl ecparam -genkey -name secp384r1 -out sec1.key
                openssl genpkey -algorithm ed25519 -out ed.key
                for name in pkcs1 pkcs8 sec1 ed; do
                  openssl req -x509 -key $name.key -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -text -out $name.pem
                done
                { printf '\\357\\273\\277'; cat server.key server.pem ca.pem | sed 's/$/\\r/'; } > windows.pem
                """);
        for (String name : List.of("pkcs1", "pkcs8", "sec1", "ed")) {
            var trusting = PLAIN.withTls(Pem.context(null, null, files.resolve(name + ".pem")));
            assertThat(nameOfPeer(connect(echo(PLAIN.withTls(context(name))), trusting)))
                    .isEqualTo("CN=" + name);
        }
        Server combined = echo(PLAIN.withTls(Pem.context(files.resolve("windows.pem"), null, null)));
        assertThat(nameOfPeer(connect(combined, as("client")))).isEqualTo("CN=server");
    }

    @Test
    void aWrongFileIsNamed() throws Exception {
        shell("openssl pkey -in server.key -aes128 -passout pass:word -out locked.key; sed 3d ca.pem > torn.pem");
        for (List<String> wrong : List.of(
                List.of("server.pem", "client.key", "client.key: it is not the key"),
                List.of("server.pem", "locked.key", "locked.key: the key has a passphrase"),
                List.of("server.key", "server.pem", "server.key: it has no PEM block"),
                List.of("torn.pem", "ca.key", "torn.pem: certificate 1 is damaged"),
                List.of("absent.pem", "ca.key", "absent.pem"))) {
            assertThatIOException()
                    .isThrownBy(() -> Pem.context(files.resolve(wrong.get(0)), files.resolve(wrong.get(1)), null))
                    .withMessageContaining(wrong.get(2));
        }
    }

    private static SSLContext context(String name) throws IOException {
        return Pem.context(files.resolve(name + ".pem"), files.resolve(name + ".key"), files.resolve("ca.pem"));
    }

    private static SSLContext anonymous() throws IOException {
        return Pem.context(null, null, files.resolve("ca.pem"));
    }

    private static ConnectionOptions as(String name) throws IOException {
        return PLAIN.withMutualTls(context(name));
    }

    private static String nameOfPeer(Connection connection) {
        return connection
                .peerCertificate()
                .orElseThrow()
                .getSubjectX500Principal()
                .getName();
    }

    private Server listen(String route, ConnectionOptions options) throws FabricException {
        Server server = Weft.listen(route + "://127.0.0.1:0", options);
        cleanUp.add(server::close);
        return server;
    }

    private Server echo(ConnectionOptions options) throws FabricException {
        return serve(options, client -> client.input().transferTo(client.output()));
    }

    private Server serve(ConnectionOptions options, Server.Handler handler) throws FabricException {
        Server server = listen("rsocket", options);
        Future<?> _ = start(() -> {
            server.serve(handler);
            return true;
        });
        return server;
    }

    private Connection connect(Server server, ConnectionOptions options) throws Exception {
        return keep(Weft.connect(server.address().toString(), options));
    }

    private Pair pair(String route) throws Exception {
        return pair(listen(route, as("server")), as("client"));
    }

    private Pair pair(Server server, ConnectionOptions client) throws Exception {
        Future<Connection> accepted = start(server::accept);
        return new Pair(connect(server, client), keep(accepted.get()));
    }

    private Connection keep(Connection connection) {
        cleanUp.add(connection::abort);
        return connection;
    }

    private static <T> Future<T> start(Callable<T> task) {
        var result = new FutureTask<>(task);
        Thread.ofVirtual().start(result);
        return result;
    }

    private static void writeForEver(OutputStream output) throws IOException {
        byte[] bytes = new byte[100_000];
        while (true) {
            output.write(bytes);
        }
    }

    private static Object assertFails(ThrowingCallable call, Reason reason, String text) {
        return assertThatExceptionOfType(FabricException.class)
                .isThrownBy(call)
                .withMessageContaining(text)
                .matches(failure -> failure.reason() == reason, "has the reason " + reason);
    }

    private static void shell(String script) throws Exception {
        Process shell = new ProcessBuilder("sh", "-ec", script)
                .directory(files.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(shell.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(shell.waitFor()).as(said).isZero();
    }
}
