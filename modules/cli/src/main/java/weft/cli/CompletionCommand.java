package weft.cli;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(name = "completion", description = "Prints the completion script for bash and zsh: source <(weft completion)")
final class CompletionCommand implements Runnable {
    /** picocli offers an enum's constants in capitals, and our manual writes them in lower case. */
    private static final Pattern CONSTANTS = Pattern.compile("_args=\\((\"[A-Z0-9_]+\" ?)+\\)");

    @Override
    public void run() {
        Matcher script = CONSTANTS.matcher(AutoComplete.bash("weft", WeftCommand.parser()));
        System.out.print(script.replaceAll(constants -> constants.group().toLowerCase(Locale.ROOT)));
    }
}
