package weft.checks;

import java.io.IOException;
import weft.fabric.FabricException;
import weft.fabric.Weft;

/** The automatic choice on a host whose iWARP adapter has the address in the argument. */
public final class IwarpChoice {
    private IwarpChoice() {}

    public static void main(String[] arguments) throws IOException {
        String host = arguments[0];

        try (Echoes echoes = Echoes.listen("rsocket://" + host + ":0")) {
            echoes.callOn(host, "verbs", 100_000);
        }
        try (Echoes echoes = Echoes.listen("rsocket://0.0.0.0:0")) {
            echoes.callOn("127.0.0.1", "tcp", 1);
        }
        try (Echoes echoes = Echoes.listen("scm+tcp://" + host + ":0")) {
            echoes.call(host, "tcp", 1);
        }
        try {
            Weft.listen("scm+verbs://" + host + ":0").close();
            throw new AssertionError("scm listens on iWARP");
        } catch (FabricException e) {
            Echoes.require(String.valueOf(e.getMessage()).contains("iWARP"), e.toString());
        }
    }
}
