package weft.dropin.programs;

import java.net.InetSocketAddress;
import org.eclipse.jetty.client.BytesRequestContent;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/** Jetty's server and client. */
public final class JettyEcho {
    private JettyEcho() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            Server server = new Server(new InetSocketAddress(Programs.HOST, 0));
            server.setHandler(new Handler.Abstract() {
                @Override
                public boolean handle(Request request, Response response, Callback callback) {
                    Content.copy(request, response, callback);
                    return true;
                }
            });
            server.start();
            Programs.serve(server.getURI().getPort());
        }
        HttpClient client = new HttpClient();
        client.start();
        for (int i = 1; i <= 50; i++) {
            byte[] body = Programs.payload(i * i * 400);
            var request = client.POST("http://" + Programs.HOST.getHostAddress() + ":" + args[0])
                    .body(new BytesRequestContent(body));
            Programs.expect(body, request.send().getContent());
        }
        Programs.succeed();
    }
}
