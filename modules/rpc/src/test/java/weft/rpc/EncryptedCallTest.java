package weft.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Arrays;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.ConnectionInfo;
import weft.fabric.ConnectionOptions;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Pem;
import weft.rpc.RpcException.Kind;

/** Calls under TLS, with certificates from openssl. */
class EncryptedCallTest extends Rig {
    @TempDir
    static Path directory;

    @BeforeAll
    static void makeCertificates() throws Exception {
        Process openssl = new ProcessBuilder("sh", "../../testing/certificates.sh", directory.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
        assertThat(openssl.waitFor()).as(output).isZero();
    }

    private static RpcOptions as(String name) throws IOException {
        return RpcOptions.of(ConnectionOptions.defaults()
                .withMutualTls(Pem.context(
                        directory.resolve(name + ".pem"),
                        directory.resolve(name + ".key"),
                        directory.resolve("ca.pem"))));
    }

    @ParameterizedTest
    @MethodSource("schemes")
    void aHandlerKnowsItsPeerAndBulkDataStaysInTheStream(String scheme) throws Exception {
        byte[] bytes = random(3 << 20);
        RpcServer server = listen(scheme, as("server"));
        MemorySegment file =
                server.share(Files.write(directory.resolve(scheme), bytes)).segment();
        server.handle("get", _ -> file)
                .handle(
                        "who",
                        request -> text(request.peerCertificate()
                                .orElseThrow()
                                .getSubjectX500Principal()
                                .getName()));
        RpcClient client = connect(server, as("client"));
        assertThat(client.procedure("who").call(NONE)).asString(UTF_8).isEqualTo("CN=client");
        assertThat(Arrays.mismatch(client.procedure("get").call(NONE), bytes)).isEqualTo(-1);
        assertEchoes(client, 1_000_003);
        // A stream has no remote access, so no key can have been given out.
        assertThat(server.fabric().connections().list())
                .extracting(ConnectionInfo::kind)
                .containsOnly(EndpointKind.STREAM);
    }

    @ParameterizedTest
    @ValueSource(strings = {"scm+shm", "rsocket+shm"})
    void strangersAndClearTextAreRefused(String scheme) throws Exception {
        RpcServer server = listen(scheme, as("server"));
        RpcClient client = connect(server, as("client"));
        RpcClient stranger = own(RpcClient.open(server.address().toString(), as("stranger")));
        assertThat(assertFails(
                        Kind.UNAVAILABLE,
                        false,
                        () -> stranger.procedure("echo").call(NONE)))
                .hasMessageContaining("certificate");
        assertThatThrownBy(() -> connect(server))
                .isInstanceOf(FabricException.class)
                .hasMessageContaining("TLS");
        assertThatThrownBy(() -> connect(listen(scheme), as("client")))
                .isInstanceOf(FabricException.class)
                .hasMessageContaining("TLS");
        RpcOptions otherName = RpcOptions.of(as("client").connection().withServerName("other.test"));
        assertThatThrownBy(() -> connect(server, otherName)).hasMessageContaining("not for other.test");
        assertEchoes(client, 8);
    }

    @Test
    void publicAuthoritiesVouchForServersButNotForClients() throws Exception {
        KeyStore roots = KeyStore.getInstance("JKS");
        roots.load(null, null);
        try (InputStream ca = Files.newInputStream(directory.resolve("ca.pem"));
                OutputStream out = Files.newOutputStream(directory.resolve("roots"))) {
            roots.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(ca));
            roots.store(out, new char[0]);
        }
        SSLContext context;
        System.setProperty(
                "javax.net.ssl.trustStore", directory.resolve("roots").toString());
        try {
            context = Pem.context(directory.resolve("server.pem"), directory.resolve("server.key"), null);
        } finally {
            System.clearProperty("javax.net.ssl.trustStore");
        }
        RpcOptions options = RpcOptions.of(ConnectionOptions.defaults().withMutualTls(context));
        assertEchoes(connect(listen(SCM, as("server")), options), 8);
        assertThatThrownBy(() -> connect(listen(SCM, options), as("client"))).hasMessageContaining("certificate");
    }

    @Test
    void aClosingServerDeliversItsLastReply() throws Exception {
        RpcServer server = listen(SCM, as("server"));
        server.handle("stop", request -> {
            server.close();
            return request.payload();
        });
        byte[] bytes = random(2 << 20);
        RpcClient client = connect(server, as("client"));
        assertThat(Arrays.mismatch(client.procedure("stop").call(bytes), bytes)).isEqualTo(-1);
        server.close();
        own(RpcServer.listen(server.address().toString(), as("server")))
                .handle("echo", Request::payload)
                .start();
        await(() -> client.procedure("echo")
                .callAsync(NONE)
                .handle((_, failure) -> failure == null)
                .join());
    }
}
