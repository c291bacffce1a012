# The R worker of `seedgrade build`. It needs only R's base packages.
#
# Each request is one line of standard input that evaluates to a list. Each response is one line of
# JSON on standard output, after RESPONSE_PREFIX. execution/protocol.py describes the operations.
# The solution runs in the global environment; this code lives outside it, so that neither can
# mask or remove the other's names.
local(envir = new.env(parent = baseenv()), {
  RESPONSE_PREFIX <- "\nSEEDGRADE_RESPONSE "
  RANDOM_STATE <- ".Random.seed"
  MAX_CELLS <- 2000L
  MAX_FIELDS <- 200L
  global <- globalenv()
  working_directory <- commandArgs(trailingOnly = TRUE)[1]
  snapshots <- list()
  captured <- NULL
  captured_pieces <- list()

  # JSON ------------------------------------------------------------------------------------------

  quote_strings <- function(strings) {
    vapply(enc2utf8(strings), USE.NAMES = FALSE, FUN.VALUE = "", function(string) {
      codes <- utf8ToInt(iconv(string, "UTF-8", "UTF-8", sub = "?"))
      codes[codes > 0xFFFF] <- 0xFFFDL
      escaped <- codes < 32 | codes > 126 | codes == 34 | codes == 92
      characters <- ifelse(escaped, sprintf("\\u%04x", codes), intToUtf8(codes, multiple = TRUE))
      paste0('"', paste(characters, collapse = ""), '"')
    })
  }

  # A named list is an object, an unnamed list is an array, and anything else is a scalar.
  to_json <- function(value) {
    if (inherits(value, "json")) return(unclass(value))
    if (is.list(value)) {
      items <- vapply(value, to_json, "")
      if (is.null(names(value))) return(paste0("[", paste(items, collapse = ","), "]"))
      pairs <- paste0(quote_strings(names(value)), ":", items, recycle0 = TRUE)
      return(paste0("{", paste(pairs, collapse = ","), "}"))
    }
    if (is.null(value) || is.na(value)) return("null")
    if (is.logical(value)) return(if (value) "true" else "false")
    if (is.integer(value)) return(sprintf("%d", value))
    if (is.double(value)) return(if (is.finite(value)) sprintf("%.17e", value) else "null")
    quote_strings(as.character(value))
  }

  as_array <- function(vector) unname(as.list(vector))
  as_object <- function(items) if (length(items)) items else structure(list(), names = character())

  # Values ----------------------------------------------------------------------------------------

  get_cells <- function(vector) {
    as_array(if (is.numeric(unclass(vector)) && !is.factor(vector)) as.vector(unclass(vector))
             else if (is.logical(vector)) as.vector(vector) else as.character(vector))
  }

  get_labels <- function(labels) {
    if (!is.null(labels)) as_array(ifelse(is.na(labels), "NA", as.character(labels)))
  }

  encode_value <- function(value) {
    description <- paste("an object of class", class(value)[1])
    if (inherits(value, "Matrix")) value <- as.matrix(value)
    if (is.list(value) && !is.object(value) && !is.array(value)) value <- unlist(value)
    if (is.null(value)) return(list(unsupported = "NULL"))
    shape <- if (is.null(dim(value))) length(value) else dim(value)
    is_frame <- is.data.frame(value) && all(vapply(value, is.atomic, NA))
    if (!(is.atomic(value) || is_frame) || length(shape) > 2) return(list(unsupported = description))
    if (prod(shape) > MAX_CELLS) return(list(unsupported = paste(prod(shape), "values")))
    if (is_frame) {
      columns <- unname(lapply(value, get_cells))
      row_labels <- if (is.character(attr(value, "row.names"))) rownames(value)
      labels <- list(row_labels, names(value))
    } else if (length(shape) == 2) {
      columns <- lapply(seq_len(shape[2]), function(index) get_cells(value[, index]))
      labels <- list(rownames(value), colnames(value))
    } else {
      columns <- list(get_cells(value))
      labels <- list(names(value), NULL)
    }
    list(
      columns = columns, dimensions = length(shape),
      row_labels = get_labels(labels[[1]]), column_labels = get_labels(labels[[2]]),
      titles = as_array(names(dimnames(value))), levels = as_array(levels(value)),
      is_frequency = is.table(value)
    )
  }

  get_type <- function(value) {
    if (is.function(value)) "function"
    else if (is.data.frame(value) || is.matrix(value)) "table"
    else if (!is.atomic(value) || is.null(value)) utils::tail(class(value), 1)
    else if (length(value) == 1) (if (is.numeric(value)) "number" else "scalar")
    else if (is.numeric(value)) "vector"
    else if (is.logical(value)) "mask"
    else "labels"
  }

  describe_value <- function(value) {
    fields <- list()
    if (is.matrix(value)) {
      fields <- sapply(colnames(value), function(name) "vector", simplify = FALSE)
    } else if (!is.null(names(value)) && (is.list(value) || is.atomic(value))) {
      fields <- lapply(utils::head(as.list(unclass(value)), MAX_FIELDS), get_type)
    }
    list(
      type = get_type(value), fields = as_object(fields[!is.na(names(fields))]),
      shape = as_array(as.integer(if (is.null(dim(value))) length(value) else dim(value)))
    )
  }

  # The parameters of a generic come from its methods for the classes of the solution's variables.
  describe_parameters <- function(callee, name) {
    classes <- unique(c(unlist(eapply(global, class)), "default", "formula", "lm", "glm"))
    methods <- lapply(classes, function(class) {
      tryCatch(utils::getS3method(name, class, envir = global), error = function(error) NULL)
    })
    candidates <- Filter(is.function, c(methods, callee))
    defaults <- do.call(c, lapply(candidates, function(f) as.list(formals(args(f)))))
    lapply(unique(names(defaults)), function(parameter) {
      choices <- character()
      for (index in which(names(defaults) == parameter)) {
        if (is.call(defaults[[index]]) && identical(defaults[[index]][[1]], quote(c))) {
          items <- as.list(defaults[[index]])[-1]
          if (all(vapply(items, is.character, NA))) choices <- c(choices, unlist(items))
        }
      }
      default <- paste(deparse(defaults[[parameter]]), collapse = " ")
      list(name = parameter, default = default, choices = as_array(unique(choices)))
    })
  }

  # State -----------------------------------------------------------------------------------------

  # data.table modifies its objects in place, so a snapshot needs its own copy.
  copy_if_mutable <- function(value) {
    if (inherits(value, "data.table")) data.table::copy(value) else value
  }

  get_variables <- function() as.list.environment(global, all.names = TRUE)

  is_same <- function(left, right) {
    if (inherits(left, "data.table") && inherits(right, "data.table")) {
      return(identical(lapply(left, identity), lapply(right, identity)))
    }
    identical(left, right)
  }

  take_snapshot <- function(variables = get_variables()) {
    list(
      variables = lapply(variables, copy_if_mutable), options = options(), search = search(),
      attached = lapply(seq_along(search()), as.environment)
    )
  }

  # The order of attached packages decides which function a name refers to.
  restore_search_path <- function(snapshot) {
    while (!identical(search()[-1], utils::tail(snapshot$search, length(search()) - 1L))) {
      detach(pos = 2L, force = TRUE)
    }
    for (position in rev(seq_len(length(snapshot$search) - length(search()))) + 1L) {
      name <- snapshot$search[position]
      if (startsWith(name, "package:")) {
        attachNamespace(sub("package:", "", name))
      } else {
        attach(snapshot$attached[[position]], name = name, warn.conflicts = FALSE)
      }
    }
  }

  restore_snapshot <- function(snapshot, keep = character()) {
    if (!identical(search(), snapshot$search)) restore_search_path(snapshot)
    current <- .Options[names(snapshot$options)]
    if (!identical(unname(current), unname(snapshot$options))) options(snapshot$options)
    rm(list = setdiff(names(global), c(keep, names(snapshot$variables))), envir = global)
    restored <- snapshot$variables[setdiff(names(snapshot$variables), keep)]
    list2env(lapply(restored, copy_if_mutable), global)
  }

  find_differences <- function(left, right) {
    shared <- intersect(names(left), names(right))
    same <- shared[vapply(shared, function(name) is_same(left[[name]], right[[name]]), NA)]
    setdiff(union(names(left), names(right)), same)
  }

  set_random_state <- function(seed) {
    set.seed(seed, kind = "default", normal.kind = "default", sample.kind = "default")
  }

  # Evaluation ------------------------------------------------------------------------------------

  get_cpu_seconds <- function() sum(proc.time()[1:2])

  describe_error <- function(error) {
    if (inherits(error, "packageNotFoundError")) {
      return(sprintf(
        'the R package %1$s is not installed; run install.packages("%1$s")', error$package[1]
      ))
    }
    conditionMessage(error)
  }

  run_statement <- function(code, timeout = Inf, print_plots = FALSE) {
    captured <<- NULL
    captured_pieces <<- list()
    last_warning <- NULL
    start <- get_cpu_seconds()
    error <- tryCatch(
      withCallingHandlers(
        {
          setTimeLimit(cpu = timeout)
          for (expression in parse(text = code, keep.source = FALSE, encoding = "UTF-8")) {
            result <- withVisible(eval(expression, global))
            is_plot <- inherits(result$value, c("ggplot", "trellis"))
            if (print_plots && result$visible && is_plot) print(result$value)
          }
          setTimeLimit()
          NULL
        },
        warning = function(warning) {
          last_warning <<- conditionMessage(warning)
          tryInvokeRestart("muffleWarning")
        },
        message = function(message) tryInvokeRestart("muffleMessage")
      ),
      error = function(error) {
        setTimeLimit()
        paste0(describe_error(error), if (!is.null(last_warning)) paste0(" (", last_warning, ")"))
      }
    )
    list(error = error, value = captured, cpu_seconds = get_cpu_seconds() - start)
  }

  # Binding each variable to a promise records its first read, at no cost for later reads. A promise
  # that is still unevaluated afterwards belongs to a variable that was not assigned either.
  trace_statement <- function(code, before) {
    forced <- character()
    for (name in names(before)) local({
      variable <- name
      value <- get(variable, global)
      delayedAssign(variable, {
        forced <<- c(forced, variable)
        value
      }, assign.env = global)
    })
    result <- run_statement(code)
    reads <- forced
    after <- mget(names(global), global)
    assigned <- setdiff(names(before), forced)
    writes <- union(find_differences(before, after), c(assigned, intersect(reads, RANDOM_STATE)))
    snapshots[[length(snapshots) + 1L]] <<- take_snapshot(after)
    descriptions <- lapply(after[intersect(writes, names(after))], describe_value)
    c(result, list(
      reads = as_array(reads), writes = as_array(writes), variables = as_object(descriptions)
    ))
  }

  reset_session <- function(random_seed) {
    grDevices::graphics.off()
    setwd(working_directory)
    restore_snapshot(initial_snapshot)
    set_random_state(random_seed)
  }

  # Operations ------------------------------------------------------------------------------------

  operations <- list(
    parse = function(code) {
      parsed <- tryCatch(parse(text = code, keep.source = TRUE), error = identity)
      if (inherits(parsed, "error")) return(list(error = conditionMessage(parsed)))
      data <- utils::getParseData(parsed)
      rows <- sprintf(
        "[%d,%d,%s,%d,%d,%d,%d]", data$id, data$parent, encodeString(data$token, quote = '"'),
        data$line1, data$col1, data$line2, data$col2
      )
      list(rows = structure(paste0("[", paste(rows, collapse = ","), "]"), class = "json"))
    },

    run = function(statements, random_seed, figure_indexes) {
      reset_session(random_seed)
      directory <- tempfile("figures")
      has_figures <- length(figure_indexes) > 0
      if (has_figures) {
        dir.create(directory)
        grDevices::png(file.path(directory, "%05d.png"), width = 800, height = 560, res = 110)
      }
      results <- list()
      for (index in seq_along(statements)) {
        result <- run_statement(statements[[index]], print_plots = has_figures)
        if ((index - 1L) %in% unlist(figure_indexes)) {
          result$figure_path <- rev(list.files(directory, full.names = TRUE))[1]
        }
        results[[index]] <- result
        if (!is.null(result$error)) break
      }
      grDevices::graphics.off()
      list(results = results)
    },

    trace = function(statements, random_seed) {
      reset_session(random_seed)
      snapshots <<- list(take_snapshot())
      results <- list()
      for (index in seq_along(statements)) {
        results[[index]] <- trace_statement(statements[[index]], snapshots[[index]]$variables)
        if (!is.null(results[[index]]$error)) break
      }
      list(results = results)
    },

    execute = function(index, code, dirty, timeout, random_seed, is_first) {
      restore_snapshot(snapshots[[index + 1L]], keep = as.character(dirty))
      if (!is.null(random_seed)) set_random_state(random_seed)
      result <- run_statement(code, timeout)
      differences <- find_differences(get_variables(), snapshots[[index + 2L]]$variables)
      c(result, list(dirty = as_array(differences)))
    },

    inspect = function(index, expressions) {
      restore_snapshot(snapshots[[index + 2L]])
      list(descriptions = lapply(expressions, function(code) {
        tryCatch(error = function(error) NULL, suppressWarnings({
          value <- eval(parse(text = code, encoding = "UTF-8"), global)
          description <- describe_value(value)
          if (is.function(value)) {
            description$parameters <- describe_parameters(value, sub(".*:", "", code))
          }
          description
        }))
      }))
    }
  )

  # Main loop -------------------------------------------------------------------------------------

  ignore_call <- function(...) invisible()
  attach(name = "seedgrade", warn.conflicts = FALSE, list(
    SEEDGRADE_ANSWER = function(value, position = NULL) {
      if (!is.null(position)) captured_pieces[[position]] <<- value
      captured <<- encode_value(if (is.null(position)) value else unname(unlist(captured_pieces)))
      value
    },
    install.packages = ignore_call,
    View = ignore_call
  ))
  options(device = function(...) grDevices::pdf(NULL))
  initial_snapshot <- take_snapshot(list())

  input <- file("stdin", "r")
  discarded_output <- file(nullfile(), "w")
  while (length(line <- readLines(input, 1L))) {
    request <- eval(parse(text = line, keep.source = FALSE))
    sink(discarded_output)
    response <- do.call(operations[[request$operation]], request$arguments)
    while (sink.number() > 0) sink()
    cat(RESPONSE_PREFIX, to_json(response), "\n", sep = "")
    flush(stdout())
  }
})
