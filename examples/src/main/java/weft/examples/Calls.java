package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import weft.fabric.ConnectionOptions;
import weft.rpc.Procedure;
import weft.rpc.Request;
import weft.rpc.RpcClient;
import weft.rpc.RpcOptions;
import weft.rpc.RpcServer;

/** The smallest rpc server and its client. */
public final class Calls {
    private Calls() {}

    /** Runs both in one process, on a free port. */
    public static void main(String[] arguments) throws IOException {
        try (RpcServer server = RpcServer.listen("scm://127.0.0.1:0")
                        .handle("echo", Request::payload)
                        .start();
                RpcClient client = RpcClient.connect(server.address().toString())) {
            Procedure echo = client.procedure("echo").withTimeout(Duration.ofSeconds(5));
            IO.println(new String(echo.call("hello".getBytes(UTF_8)), UTF_8));
        }
    }

    /** Starts a server that admits only clients with a trusted certificate, and tells each what it showed. */
    public static RpcServer serveWithTls(String address, SSLContext context) throws IOException {
        RpcOptions options = RpcOptions.of(ConnectionOptions.defaults().withMutualTls(context));
        return RpcServer.listen(address, options)
                .handle(
                        "who",
                        request -> MemorySegment.ofArray(
                                request.peerCertificate().orElseThrow().getEncoded()))
                .start();
    }
}
