package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The event loops have no timer, so a lost wake-up stops them. */
class EventLoopsTest {
    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib+tcp"})
    @Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aSelectorAndNettyServeAQueue(String route) throws Exception {
        String[] arguments = {route + "://127.0.0.1:0"};
        PrintStream original = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true, UTF_8));
        try {
            SelectorLoop.main(arguments);
            NettyLoop.main(arguments);
        } finally {
            System.setOut(original);
        }
        assertThat(output.toString(UTF_8).lines()).containsExactly("8388608 bytes arrived", "10000 messages arrived");
    }
}
