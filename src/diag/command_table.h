// The diagnostic commands. command_line.c takes their syntax from here, and commands.c what they do.
#pragma once

#define NO_PARAMETERS .parameters = NULL
#define PARAMETERS(...) \
    .parameters = (const Parameter[]) { __VA_ARGS__, {0} }
#define SWITCH(name, description) {name, OPTION, PARAMETER_BOOLEAN, "false", description}
#define FILE_ARGUMENT(name) {name, MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The file; %p is the process"}
#define OF_RECORDER                                                                                       \
    PARAMETERS({"options", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "As the help of jcmd lists them"}), \
        .is_of_recorder = true
#define OVERWRITE SWITCH("-overwrite", "Replace the file if it exists")
#define WALK_OPTIONS                                                   \
    SWITCH("-all", "No effect: a full collection always comes first"), \
        {"-parallel", OPTION, PARAMETER_INT, NULL, "No effect"}

// X(its function in commands.c, the fields of its Command)
// clang-format off
#define COMMANDS(X) \
    X(.report = report_code_cache, "Compiler.codecache", "Low", \
      "Print the use of the code cache.", NO_PARAMETERS) \
    X(.run = print_histogram, "GC.class_histogram", "High", \
      "Print the number and the size of the objects of each class.", \
      PARAMETERS(WALK_OPTIONS)) \
    X(.run = dump_heap, "GC.heap_dump", "High", \
      "Write the heap to a file in the HPROF format.", \
      PARAMETERS(FILE_ARGUMENT("filename"), {"-gz", OPTION, PARAMETER_INT, NULL, "Compress at this level, 1 to 9"}, \
                 OVERWRITE, WALK_OPTIONS), \
      .is_local = true) \
    X(.report = report_heap, "GC.heap_info", "Low", \
      "Print the use of the heap.", NO_PARAMETERS) \
    X(.report = report_holders, "GC.holders", "High", \
      "Print the size of each area of memory, and the largest holders with their paths.", NO_PARAMETERS) \
    X(.report = collect, "GC.run", "Medium", \
      "Run a full collection.", NO_PARAMETERS) \
    X(.run = NULL, "JFR.check", "Low", \
      "List the recordings.", \
      OF_RECORDER) \
    X(.run = NULL, "JFR.configure", "Low", \
      "Print or change the options of Flight Recorder.", \
      OF_RECORDER) \
    X(.run = NULL, "JFR.dump", "Low", \
      "Copy a recording to a file.", \
      OF_RECORDER) \
    X(.run = NULL, "JFR.start", "Medium", \
      "Start a recording.", \
      OF_RECORDER) \
    X(.run = NULL, "JFR.stop", "Low", \
      "Stop a recording.", \
      OF_RECORDER) \
    X(.run = NULL, "JFR.view", "Medium", \
      "Print a view of what has been recorded.", \
      OF_RECORDER) \
    X(.run = load_agent, "JVMTI.agent_load", "Low", \
      "Load a native agent, or a Java agent from a jar.", \
      PARAMETERS({"library path", MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The absolute path of the agent"}, \
                 {"agent option", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "Its options"}), \
      .is_local = true) \
    X(.run = start_local_agent, "ManagementAgent.start_local", "Low", \
      "Start the local JMX agent.", \
      .is_local = true) \
    X(.run = dump_threads_to_file, "Thread.dump_to_file", "Medium", \
      "Write all threads, virtual ones too, to a file.", \
      PARAMETERS(FILE_ARGUMENT("filepath"), OVERWRITE, \
                 {"-format", OPTION, PARAMETER_STRING, "plain", "plain or json"})) \
    X(.run = print_threads, "Thread.print", "Medium", \
      "Print the platform threads with their stacks and locks, and any deadlocks.", \
      PARAMETERS(SWITCH("-l", "List the locks of java.util.concurrent, after a full collection"), \
                 SWITCH("-e", "No effect"))) \
    X(.report = report_class_loaders, "VM.classloader_stats", "Low", \
      "Print the classes and the metadata of each loader.", NO_PARAMETERS) \
    X(.report = print_command_line, "VM.command_line", "Low", \
      "Print how the VM was started.", NO_PARAMETERS) \
    X(.run = print_flags, "VM.flags", "Low", \
      "Print the flags that are not at their defaults.", \
      PARAMETERS(SWITCH("-all", "Print every flag"))) \
    X(.run = configure_log, "VM.log", "Low", \
      "Change or list what is logged, in the terms of -Xlog.", \
      PARAMETERS({"what", OPTION, PARAMETER_STRING, NULL, "The selections, such as gc*=info; all by default"}, \
                 {"output", OPTION, PARAMETER_STRING, NULL, "stdout, stderr, a file, or #N as listed"}, \
                 {"decorators", OPTION, PARAMETER_STRING, NULL, "What each line starts with, or none"}, \
                 {"output_options", OPTION, PARAMETER_STRING, NULL, "filecount and filesize of a new file"}, \
                 SWITCH("disable", "First turn all logging off, and close the files"), \
                 SWITCH("list", "Print what can be logged and what is, which is the default"))) \
    X(.report = report_metaspace, "VM.metaspace", "Low", \
      "Print the use of metaspace.", NO_PARAMETERS) \
    X(.run = track_native_memory, "VM.native_memory", "Medium", \
      "Print where the memory of the process is.", \
      PARAMETERS(SWITCH("summary", "Print it as it is now, which is the default"), \
                 SWITCH("baseline", "Remember it as it is now"), \
                 SWITCH("summary.diff", "Print it with the changes since the baseline"), \
                 {"scale", OPTION, PARAMETER_STRING, "KB", "B, KB, MB or GB"})) \
    X(.run = observe, "VM.observe", "High", \
      "Write a page that shows the memory, the frames and the collections.", \
      PARAMETERS({"filename", OPTIONAL_ARGUMENT, PARAMETER_STRING, "observation-%p-%t.html", \
                  "The file; %p is the process"}, \
                 OVERWRITE), \
      .is_local = true) \
    X(.run = set_flag, "VM.set_flag", "Low", \
      "Change a writable flag.", \
      PARAMETERS({"flag name", MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The flag"}, \
                 {"string value", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "Its new value"})) \
    X(.run = print_properties, "VM.system_properties", "Low", \
      "Print the system properties.", NO_PARAMETERS) \
    X(.report = print_uptime, "VM.uptime", "Low", \
      "Print how long the VM has run.", NO_PARAMETERS) \
    X(.report = print_version, "VM.version", "Low", \
      "Print the version of the VM.", NO_PARAMETERS) \
    X(.run = print_help, "help", "Low", \
      "List the commands, or describe one.", \
      PARAMETERS({"command name", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "The command to describe"}))
// clang-format on
